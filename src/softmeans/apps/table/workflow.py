"""The whole job: read a table, prepare it, choose k, fit, and describe the clusters."""

import dataclasses
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from softmeans.apps.table import spss, summary
from softmeans.apps.table.assignments import assign
from softmeans.apps.table.description import describe
from softmeans.apps.table.exemplars import core_members, with_core
from softmeans.apps.table.fitting import fit, unfitted
from softmeans.apps.table.learning import learn
from softmeans.apps.table.model import TableModel
from softmeans.apps.table.options import Fitting, Options, Request
from softmeans.apps.table.population import Population
from softmeans.apps.table.reading import read_for
from softmeans.apps.table.result import TableResult
from softmeans.apps.table.run import Run
from softmeans.apps.table.variables import cluster_variables
from softmeans.io.tables import ReadOptions, Table

_OWN_ROWS = Population()


def cluster_table(
    table: Any,
    n_clusters: int | None = None,
    *,
    parameters: Mapping[str, Any] | None = None,
    random_state: int | None = None,
    out: str | PathLike[str] | None = None,
    **options: Any,
) -> TableResult:
    """Find the groups in a table, as ``softmeans cluster`` does.

    Ids, names and free text are carried along, numbers are scaled, categories are weighted, gaps
    stay gaps and wild values are capped. ``result.notes`` lists each decision.

    Parameters
    ----------
    table : path, pandas or Polars frame, or 2-D array
    n_clusters : int, optional
        Without it the number is chosen, and is 1 if the rows do not fall into groups.
    parameters : dict, optional
        Parameters of the method, such as ``{"max_iter": 500}``.
    random_state : int, default=0
    out : path, optional
        A folder for the command's files. Nothing is written without it.
    **options
        The command's options, with underscores: ``method="gk"``, ``ignore=["notes"]``,
        ``profiles=True``, ``sheet="2024"``. ``init`` may also be a frame or an array.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> cluster_table(load_wine(as_frame=True).data).n_clusters
    3
    """
    if random_state is not None:
        options["seed"] = random_state
    if parameters:
        plain = {name: np.asarray(value, object).tolist() for name, value in parameters.items()}
        options["set"] = [f"{name}={value!r}" for name, value in plain.items()]
    groups: list[Any] = [
        group(
            **{f.name: options.pop(f.name) for f in dataclasses.fields(group) if f.name in options}
        )
        for group in (Options, Fitting, ReadOptions)
    ]
    if options:
        raise TypeError(f"cluster_table has no option {next(iter(options))!r}.")
    request = Request(table, n_clusters, *groups)
    result = analyse(request, read_for(request))
    if out is not None:
        result.save(out)
    return result


def analyse(
    request: Request,
    table: Table,
    progress: Callable[[str], None] = lambda _: None,
    population: Population = _OWN_ROWS,
) -> TableResult:
    """Do the job on the request's ``table``, and tell ``progress`` of each stage as it begins."""
    fitting, options = request.fitting, request.full_options
    method, estimator = fitting.method_name, unfitted(fitting)
    progress("Preparing the columns")
    learned = learn(table, options, method, estimator)
    if method == "variables":
        return cluster_variables(table, learned, estimator, request)
    prepared = learned.preparation.apply(table.values)
    notes = [*table.notes, *learned.notes, *prepared.notes]
    if population.is_sampled:
        notes = learned.notes
    if not len(prepared.vectors):
        raise ValueError(f"{table.name} has no row left to cluster. {' '.join(prepared.notes)}")

    model = TableModel(learned.preparation, method, estimator, table.options)
    samples = population.samples(model, prepared)
    with _noting_warnings(notes):
        selection = fit(estimator, request, learned.preparation, prepared, samples, progress)
    if hasattr(estimator, "exemplars_"):
        notes.append("This method predicts from the rows themselves, so model.json holds them.")
    progress("Describing the clusters")
    labels = estimator.labels_ if samples is prepared.samples else None
    assigned = assign(estimator, prepared.samples, labels)
    run = Run(table, learned.roles, model, prepared, assigned, selection)
    notes += population.complete(run)
    findings = describe(run, notes, request)
    if fitting.spss:
        spss.add_spss_output(run, findings)
    extras: dict[str, pl.DataFrame] = {}
    if options.profiles and not population.is_sampled:
        extras["core_members.csv"] = members = core_members(run, fitting.core)
        findings.clusters = [with_core(cluster, members) for cluster in findings.clusters]
    columns, figures = assigned.columns(prepared), summary.summarise(run, findings)
    return TableResult(
        table, columns, summary.centers(run), figures, model, findings, request.files, extras
    )


@contextmanager
def _noting_warnings(notes: list[str]) -> Iterator[None]:
    """A fit's warnings belong in the report as well."""
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        yield
    for warning in {str(w.message): w for w in caught}.values():
        notes.append(str(warning.message))
        warnings.warn(warning.message, stacklevel=5)
