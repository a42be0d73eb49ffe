"""A quick fit of the kind that AutoCluster chose, for the many resamples that measure stability."""

from typing import Any

from softmeans._backends.arrays import ArrayRows
from softmeans._backends.rows import Rows
from softmeans._backends.threads import one_blas_thread
from softmeans._methods.auto.fitted import Assigner
from softmeans._methods.base import Capabilities, Fitted, Method, parameters
from softmeans._methods.mixture.applying import output_of
from softmeans._methods.mixture.cloud import Cloud
from softmeans._methods.mixture.sampling import representative
from softmeans._methods.mixture.search import Search, k_means
from softmeans._validation import as_generator, check_n_clusters


@parameters
class Refit(Method):
    """It keeps the features and the form of ``assigner``, and gives only ``labels_``.

    If the rows ``have_groups``, a whole search would also reach the run's own optimum, so that
    competes with one fresh start.
    """

    assigner: Assigner
    is_cut: bool
    have_groups: bool
    n_clusters: int
    random_state: Any = None

    @property
    def capabilities(self) -> Capabilities:
        return Capabilities("categories", gaps=True, predicts=False)

    def _learn(self, rows: Rows) -> Fitted:
        k, rng = check_n_clusters(self.n_clusters, rows.shape[0]), as_generator(self.random_state)
        features, own, owners = self.assigner
        rows = features.of_rows(rows)
        is_own = k == (len(own.means) if owners is None else owners.max() + 1)
        with one_blas_thread():
            cloud = Cloud(representative(rows, rows.shape[0], rng), own.levels, k, rng, inner=3)
            size, owners = (len(own.means), owners) if is_own else (k, None)
            prior = cloud.prior(cautious=True)
            starts = [] if owners is not None else [k_means(cloud.points, k, rng)]
            if self.is_cut:
                components = cloud.equal_balls(prior, starts[0], k)
            else:
                if is_own and self.have_groups:
                    starts.append(
                        output_of(ArrayRows(cloud.X + cloud.origin), own, "labels").clip(0)
                    )
                components = Search(cloud, prior, [own.form]).quickly(size, starts).components
        return Fitted(labels_=output_of(rows, cloud.restored(components), "labels", owners))
