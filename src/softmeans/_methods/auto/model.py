"""AutoCluster: the choice on a sample, carried over to all the rows."""

import functools
from dataclasses import field
from typing import Any

import numpy as np

from softmeans._backends.arrays import ArrayRows
from softmeans._backends.places import beside
from softmeans._backends.rows import Rows
from softmeans._backends.threads import one_blas_thread
from softmeans._engine.driver import Settings, converge
from softmeans._engine.partition import order_by_size, warn_of_empty_clusters
from softmeans._engine.survey import survey
from softmeans._methods.auto.calibration import temperature
from softmeans._methods.auto.choice import Choice
from softmeans._methods.auto.division import Division, agreement
from softmeans._methods.auto.fitted import Assigner
from softmeans._methods.auto.refit import Refit
from softmeans._methods.base import Capabilities, Fitted, Method, parameters
from softmeans._methods.mixture.applying import output_of
from softmeans._methods.mixture.base import Mixed, described
from softmeans._methods.mixture.columns import Columns
from softmeans._methods.mixture.components import Components, one_hot, per_category
from softmeans._methods.mixture.iteration import Mixture
from softmeans._validation import as_generator, check_n_clusters

# A mixture is finished on this many rows. More would move no border by a visible amount.
_FINISHING_ROWS = 50_000
_FINISHING_PASSES, _FINISHING_TOL = 30, 5e-3
_STILL_THE_SAME = 0.7


class _Chosen(Mixed):
    """Fitted attributes, which in a class of ``parameters`` would count as those."""

    model_: dict[str, Any]
    kind_: str
    confidence_: str
    n_clusters_: int


@parameters
class AutoCluster(_Chosen):
    n_clusters: int | None = field(default=None, kw_only=False)

    @property
    def capabilities(self) -> Capabilities:
        return super().capabilities._replace(sparse=True)

    def settled(self) -> Method:
        assigner = Assigner.of(self.model_)
        if self.kind_ == "shapes":
            return AutoCluster(self.n_clusters_, categorical=self.categorical_)
        kind = {"is_cut": self.kind_ == "cut", "have_groups": self.confidence_ != "none"}
        return Refit(assigner=assigner, n_clusters=self.n_clusters_, **kind)

    def _learn(self, rows: Rows) -> Fitted:
        k, rng = self.n_clusters, as_generator(self.random_state)
        k = 0 if k is None else check_n_clusters(k, rows.shape[0])
        rows = survey(rows.astype(np.float64), 1, center=False).rows
        categorical = self._categorical(rows.shape[1])
        with one_blas_thread():
            choice = Choice(rows, categorical, k, rng)
            division, verdict = choice.with_k(k) if k else choice.without_k()
            components = _finished(choice, division)._replace(temperature=temperature(division))
            model = Assigner(choice.features, components, division.owners)
            columns = Columns.learn(choice.sample, categorical)
            sizes, means, chances = _averages(rows, model, columns, division.k)
        order = order_by_size(sizes, np.hstack([means, chances]))
        if not k:
            order = order[: np.count_nonzero(sizes)]
        model = model.renumbered(order)
        warn_of_empty_clusters(sizes[order])
        fitted = described(columns, means[order], chances[order])
        fitted.model_, fitted.kind_, fitted.n_clusters_ = model.plain(), division.kind, len(order)
        fitted.scores_ = choice.compact.scores()
        fitted.confidence_, fitted.reason_ = verdict
        fitted.labels_ = output_of(choice.encoded, model.components, "labels", model.owners)
        return fitted

    def _output(self, rows: Rows, name: Any) -> Any:
        return Assigner.of(self.model_).output(rows, name)


def _finished(choice: Choice, division: Division) -> Components:
    """The components on the rows' own origin. A mixture goes on with more rows, as they are."""
    cloud, components, rows = choice.cloud, division.components, choice.encoded
    if division.kind == "mixture":
        # A small cluster may stand for rows that are rarer still.
        if division.sizes.min() > 0.02 * len(cloud):
            rows = rows.sample(_FINISHING_ROWS, cloud.rng)
        found = survey(rows.centred(cloud.origin), 1, center=False)
        prior = choice.compact.search.prior
        scale = choice.sample.shape[0] / found.total_weight
        mixture = Mixture(components.form, prior._replace(rows_per_weight=scale))
        settings = Settings(division.k, max_iter=_FINISHING_PASSES, tol=_FINISHING_TOL)
        run = converge(found.rows, mixture, mixture.state_of(components), 1, settings)
        finished = Division.of(cloud, "mixture", mixture.components(run.state))
        # Where there are no groups EM drifts, and the division that was judged is the one to keep.
        if finished.sizes.all() and agreement(finished.labels, division.labels) > _STILL_THE_SAME:
            components = finished.components
    return cloud.restored(components)


def _averages(
    rows: Rows, model: Assigner, columns: Columns, k: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cluster's weight, its plain means, and its shares of each level."""
    totals = rows.reduce_beside(functools.partial(_add_up, model, columns, k), k)
    sizes, (sums, counts) = totals[:, 0], np.split(totals[:, 1:], 2, axis=1)
    p, means = len(columns.numbers), sums / np.where(counts > 0, counts, 1)
    answered = np.maximum(per_category(means[:, p:], columns.levels), 1e-300)
    return sizes, means[:, :p], means[:, p:] / answered


def _add_up(model: Assigner, columns: Columns, k: int, block: ArrayRows) -> np.ndarray:
    labels = model.output(block, "labels")
    members = (labels == beside(np.arange(k)[:, None], labels)) * block.row_weights()
    sizes = members.sum(axis=1, keepdims=True)
    if block.sparse:
        return np.hstack([sizes, members @ block.X, sizes.repeat(block.shape[1], axis=1)])
    numbers, codes = np.split(columns.encode(block.X), [len(columns.numbers)], axis=1)
    values = np.hstack([numbers, one_hot(codes, columns.levels)])
    known = ~np.isnan(values)
    return np.hstack([sizes, members @ np.where(known, values, 0), members @ known])
