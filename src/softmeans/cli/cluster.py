"""``softmeans cluster``."""

import importlib
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from softmeans.apps.table.options import FILES, ExampleName, Job
from softmeans.apps.table.sources.opening import open_source
from softmeans.apps.table.sources.scheduler import connected
from softmeans.cli import _tables
from softmeans.cli.console import note, say, show_table
from softmeans.io.outputs import output_folder

if TYPE_CHECKING:
    from softmeans.apps.table.result import TableResult
    from softmeans.report.findings import Findings

_SHOWN_TRAITS, _SHOWN_CLUSTERS, _SHOWN_FEATURES = 3, 12, 15


def cluster(
    file: _tables.File | None = None,
    /,
    *,
    n_clusters: _tables.Clusters = None,
    names: Annotated[tuple[str, ...], Parameter(negative=(), show_default=False)] = (),
    out: Path | None = None,
    example: ExampleName | None = None,
    scheduler: str | None = None,
    options: _tables.PreparationGroup = Job.options,
    fitting: _tables.FittingGroup = Job.fitting,
    reading: _tables.ReadingGroup = Job.reading,
) -> None:
    """Find the groups in a table, and write a report and a model.

    Parameters
    ----------
    file
        CSV or other text, .gz, xlsx, Parquet (or a folder), .sav or .npy; - for standard input.
    n_clusters
        The number of clusters. Without it, the number is chosen and the evidence is given.
    names
        Names for the clusters, which the model keeps: all in order, joined by commas, or some by
        number, as in 1=Savers,3=Spenders.
    out
        The folder for the results. The default is FILE-clusters.
    example
        Cluster this example instead of a file.
    scheduler
        The address of a Dask scheduler, whose workers then do the work.
    """
    job = Job(file, n_clusters, options, fitting, reading, example, names=names)
    folder = _tables.folder_for(job, out, "clusters")
    with (
        output_folder(folder, "cluster", job.files, FILES) as staging,
        connected(scheduler) as client,
        _tables.stages(file) as progress,
    ):
        progress("Reading the table")
        # The fit's warnings are among the notes.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            result = _run(job, client, staging.parent, progress)
        progress("Writing the results")
        result.write_into(staging)
    for line in result.notes:
        note(line)
    _show(result.findings, as_spss=fitting.spss)
    say()
    say(f"Wrote {', '.join([*FILES, *result.extras, *result.writers])} in {folder}")


def _run(job: Job, client: Any, scratch: Path, progress: Callable[[str], None]) -> "TableResult":
    # Reading and fitting often leave the interpreter free, so what comes next is loaded meanwhile.
    with ThreadPoolExecutor(1) as pool:
        methods = pool.submit(importlib.import_module, "softmeans.apps.table.job")
        source = open_source(job, client, scratch)
        pool.submit(_load_writers)
        return methods.result().run(job, source, progress)


def _load_writers() -> None:
    importlib.import_module("softmeans.report.page").template()
    for name in "xlsxwriter", "rich.console", "rich.table":
        importlib.import_module(name)


def _show(findings: "Findings", as_spss: bool) -> None:
    say(f"{findings.name}: {findings.verdict.headline}.")
    say(findings.verdict.reason)
    say("; ".join(f"{label}: {value}" for label, value in findings.facts.items()))
    if findings.clusters:
        _show_clusters(findings)
    centers = findings.centers
    is_small = centers and len(centers.rows) <= _SHOWN_FEATURES
    grids = [centers] if is_small and len(findings.clusters) <= _SHOWN_CLUSTERS else []
    if len(findings.clusters) <= _SHOWN_CLUSTERS and (carried := findings.carried):
        grids.append(carried._replace(rows=carried.rows[:_SHOWN_FEATURES]))
    for grid in [*([centers, findings.anova] if as_spss else grids), *findings.details]:
        if grid and grid.rows:
            say()
            show_table(grid.header, grid.rows, grid.title)
            if grid.caption:
                say(grid.caption)


def _show_clusters(findings: "Findings") -> None:
    from softmeans.report.findings import percent, trust_in

    rows, rules = [], []
    for cluster in findings.clusters:
        label, stability = cluster.title.removeprefix("Cluster "), cluster.stability
        trust = "" if stability is None else f"{stability:.2f} {trust_in(stability)}"
        traits = cluster.traits[:_SHOWN_TRAITS]
        told = "; ".join(
            f"{t.label} {t.value} ({'high' if t.effect > 0 else 'low'})" for t in traits
        )
        rows.append(
            [label, f"{cluster.size:,}", percent(cluster.share), trust, told or cluster.description]
        )
        if rule := cluster.rule:
            rules.append([label, percent(rule.coverage), percent(rule.precision), rule.text])
    say()
    show_table(["Cluster", "Rows", "Share", "Stability", "What sets it apart"], rows)
    if findings.trust:
        say(findings.trust)
    if rules:
        say()
        show_table(["Cluster", "Covers", "Right for", "Rule"], rules)
