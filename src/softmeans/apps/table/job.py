"""The whole job: from a source to a plan, a fit, its findings, and the result."""

import dataclasses
import functools
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from os import PathLike
from typing import Any

import polars as pl

from softmeans.apps.table import fitting
from softmeans.apps.table.describe import spss, summary
from softmeans.apps.table.describe.averages import Averages
from softmeans.apps.table.describe.clustering import Clustering
from softmeans.apps.table.describe.findings import describe
from softmeans.apps.table.describe.measures import Measures
from softmeans.apps.table.describe.segments import add_segment_findings
from softmeans.apps.table.describe.totals import Totals
from softmeans.apps.table.forks import fork_safe
from softmeans.apps.table.model import TableModel
from softmeans.apps.table.naming import cluster_names, name_entries, with_names
from softmeans.apps.table.options import Fitting, Job, Options
from softmeans.apps.table.predicting import AssignedRows, assigned_piece
from softmeans.apps.table.prepare.base import Preparation, Prepared
from softmeans.apps.table.prepare.choosing import Plan, make_plan, row_weights
from softmeans.apps.table.result import TableResult
from softmeans.apps.table.sources.whole import Packed, Source, read_whole
from softmeans.apps.table.variables import cluster_variables
from softmeans.io.tables import Note, ReadOptions, Table
from softmeans.io.tables.notes import worded

_SAMPLED = (
    "The centres, sizes, averages and assignments are those of all rows. The scaling, the "
    "categories, the choice of k and the report's pictures come from a random $count of them."
)


@fork_safe
def cluster_table(
    table: Any,
    n_clusters: int | None = None,
    *,
    names: Sequence[str] | Mapping[int, str] | None = None,
    parameters: Mapping[str, Any] | None = None,
    random_state: int | None = None,
    out: str | PathLike[str] | None = None,
    **options: Any,
) -> TableResult:
    """Find the groups in a table, as ``softmeans cluster`` does.

    Ids, names and free text are carried along, numbers are scaled, categories are weighted, gaps
    stay gaps and lone values are tamed. ``result.notes`` lists each decision.

    Parameters
    ----------
    table : path, pandas or Polars frame, or 2-D array
    n_clusters : int, optional
        Without it the number is chosen. Rows that form one cloud still get a practical division.
    names : list or dict, optional
        Names for the clusters: all in order, or some by number, as in ``{1: "Savers"}``.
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
    groups: list[Any] = [
        group(
            **{f.name: options.pop(f.name) for f in dataclasses.fields(group) if f.name in options}
        )
        for group in (Options, Fitting, ReadOptions)
    ]
    if options:
        raise TypeError(f"cluster_table has no option {next(iter(options))!r}.")
    job = Job(table, n_clusters, *groups)
    job = dataclasses.replace(job, parameters=parameters or {}, names=name_entries(names))
    result = run(job, read_whole(job))
    if out is not None:
        result.save(out)
    return result


def run(job: Job, source: Source, progress: Callable[[str], None] = lambda _: None) -> TableResult:
    """Do the job, and tell ``progress`` of each stage as it begins."""
    method = fitting.unfitted(job)
    progress("Preparing the columns")
    plan = make_plan(source.table, job, fitting.demands(method, job), source.n_rows)
    if job.fitting.method_name == "variables":
        return cluster_variables(plan, method, job)
    found, notes = _cluster(job, source, plan, method, progress)
    averages = Averages(found, as_centers=job.fitting.spss or job.fitting.classify_only)
    findings = describe(found, averages, notes, job)
    add_segment_findings(found, findings, job)
    if job.fitting.spss:
        spss.add_spss_output(found, findings)
    courses = None
    if job.options.profiles:
        from softmeans.apps.table.describe.courses import TimeCourses

        courses = TimeCourses(found, job.fitting.core)
        courses.add_to(findings)
    table, model = found.table, found.model
    columns = with_names(found.assigned.columns(found.prepared), model.names)
    rows = functools.partial(_assigned_rows, source, table, model, columns)
    figures = summary.centers(found), averages.frame(), summary.summarise(found, findings)
    result = TableResult(table, columns, *figures, model, findings, job.files, rows)
    if courses:
        result.summary |= courses.summary()
        result.extras, result.writers = courses.tables(), courses.writers()
    return result


def _cluster(
    job: Job, source: Source, plan: Plan, method: Any, progress: Callable[[str], None]
) -> tuple[Clustering, list[Note]]:
    """Fit ``method`` to all the rows of ``source``, and add up its clusters."""
    table, roles, preparation, _ = plan
    model = TableModel(
        preparation, job.fitting.method_name, method, table.schema.of(preparation.needs)
    )
    prepared = model.prepare(table)
    if not prepared.n_samples:
        why = " ".join(worded(prepared.notes))
        raise ValueError(f"{table.name} has no row left to cluster. {why}")
    pack = functools.partial(_pack, preparation, roles.weights)
    gathered = source.gathered(pack, table.schema, _packed(table, prepared, roles.weights))
    with _noting_warnings() as remarks:
        selection = fitting.fit(method, job, preparation, prepared, gathered, progress)
    if method.capabilities.keeps_rows:
        remarks.append(
            Note("This method predicts from the rows themselves, so model.json holds them.")
        )

    progress("Describing the clusters")
    is_own = gathered[0] is prepared.packed
    assigned = fitting.assign(method, prepared, method.labels_ if is_own else None)
    if not is_own:
        # The model travels with each piece, and need not bring a label for every row.
        del method.labels_
    names = cluster_names(job.names, assigned.n_clusters)
    measures = Measures.of(plan)
    own = measures.totals(table, prepared, assigned.labels, assigned.n_clusters)
    task = functools.partial(_tally, model, measures)
    batches = source.map(task, table.schema, (own, table.notes, prepared.notes))
    parts, on_reading, on_preparing = zip(*batches, strict=True)
    # How ids and free text were read changes nothing, since they are written back as they came.
    read = [note for note in chain(*on_reading) if note.column not in roles.unaveraged]
    notes = [*read, *plan.notes, *chain(*on_preparing), *remarks]
    if len(table.values) < source.n_rows:
        notes.append(Note(_SAMPLED, count=len(table.values)))
    totals = functools.reduce(Totals.plus, parts)
    model = dataclasses.replace(model, names=names, sizes=tuple(totals.rows.tolist()))
    figures = measures.features, totals, selection, source.positions
    return Clustering(table, roles, model, prepared, assigned, *figures), notes


def _assigned_rows(
    source: Source, table: Table, model: TableModel, columns: pl.DataFrame
) -> Iterator[AssignedRows]:
    own = AssignedRows.of(table, columns, len(model.fitted.cluster_centers_), [])
    return source.map(functools.partial(assigned_piece, model), table.schema, own)


def _pack(preparation: Preparation, weights: str | None, batch: Table) -> Packed:
    return _packed(batch, preparation.apply(batch.certain(preparation.needs)), weights)


def _packed(table: Table, prepared: Prepared, name: str | None) -> Packed:
    weights = row_weights(table, name)
    return prepared.packed, None if weights is None else weights[prepared.first_rows()]


def _tally(
    model: TableModel, measures: Measures, batch: Table
) -> tuple[Totals, list[Note], list[Note]]:
    prepared, k = model.prepare(batch), len(model.fitted.cluster_centers_)
    labels = fitting.labels_of(model.fitted, prepared)
    return measures.totals(batch, prepared, labels, k), batch.notes, prepared.notes


@contextmanager
def _noting_warnings() -> Iterator[list[Note]]:
    """A fit's warnings belong in the report as well."""
    notes: list[Note] = []
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        yield notes
    for warning in {str(w.message): w for w in caught}.values():
        notes.append(Note(str(warning.message)))
        warnings.warn(warning.message, stacklevel=6)
