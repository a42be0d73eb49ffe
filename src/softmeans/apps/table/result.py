"""What ``cluster_table`` returns, and the files that it writes."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl

from softmeans.apps.table.forks import fork_safe
from softmeans.apps.table.model import TableModel
from softmeans.apps.table.options import FILES
from softmeans.apps.table.predicting import AssignedRows, write_assignments
from softmeans.apps.table.prepare.base import as_ids
from softmeans.apps.table.prepare.roles import ID
from softmeans.apps.table.workbook import sheets
from softmeans.io.outputs import output_folder, write_csv
from softmeans.io.tables import Table
from softmeans.io.workbook import write_workbook
from softmeans.report.findings import Findings


@dataclass(repr=False)
class TableResult:
    """The clusters of a table.

    Attributes
    ----------
    table : Table
        The input as it was read. ``table.values`` is a Polars frame.
    columns : polars.DataFrame
        For each row: ``cluster`` (from 1; 0 is unassigned), ``distance``, ``membership_1``...
    centers : polars.DataFrame
        A row for each cluster, in original units.
    averages : polars.DataFrame
        A row for each cluster: its size, and the plain means and shares of its own rows.
    summary : dict
        The content of ``summary.json``.
    model : TableModel
        Its ``predict`` assigns new rows.
    extras : dict of polars.DataFrame
        Further tables by file name, such as ``core_members.csv``.
    """

    table: Table
    columns: pl.DataFrame
    centers: pl.DataFrame
    averages: pl.DataFrame
    summary: dict[str, Any]
    model: TableModel
    findings: Findings
    inputs: list[Any]
    # The batches of assignments.csv. Those of a streamed input are assigned as they are asked for.
    batches: Callable[[], Iterator[AssignedRows]]
    extras: dict[str, pl.DataFrame] = field(default_factory=dict)
    # For each further file or folder, such as a figure, what writes it.
    writers: dict[str, Callable[[Path], None]] = field(default_factory=dict)

    @property
    def n_clusters(self) -> int:
        return self.summary["n_clusters"]

    @property
    def columns_used(self) -> list[str]:
        return self.summary["columns_used"]

    @property
    def notes(self) -> list[str]:
        """A line for each decision about the data."""
        return self.summary["notes"]

    @property
    def labels(self) -> np.ndarray:
        """Each row's cluster as estimators count them: from 0, with -1 for unassigned."""
        return self.columns["cluster"].to_numpy() - 1

    @property
    def memberships(self) -> np.ndarray:
        """Rows by clusters, with NaN in the rows that were set aside."""
        shares = [s.to_numpy() for s in self.columns if s.name.startswith("membership_")]
        return np.reshape(shares, (len(shares), len(self.columns))).T

    @property
    def assignments(self) -> pl.DataFrame:
        """The table's own columns, then ``columns``."""
        ids = {name for name, why in self.summary["columns_not_used"].items() if why == ID}
        own = pl.DataFrame([as_ids(s) if s.name in ids else s for s in self.table.values])
        own.columns = self.table.names_beside(self.columns.columns)
        return own.hstack(self.columns)

    @fork_safe
    def save(self, folder: str | PathLike[str]) -> None:
        """Write the files of ``softmeans cluster``: all of them, or none."""
        with output_folder(folder, "cluster", self.inputs, FILES) as staging:
            self.write_into(staging)

    def write_into(self, folder: Path) -> None:
        # Polars and zlib work without the GIL, so the report costs little time beside the rows.
        with ThreadPoolExecutor(1) as pool:
            report = pool.submit(self.report)
            others = [pool.submit(write, folder / name) for name, write in self.writers.items()]
            write_assignments(folder / "assignments.csv", self.batches())
            parts = self.findings, self.averages, self.table, self.columns, sum(self.model.sizes)
            write_workbook(folder / "results.xlsx", sheets(*parts))
            (folder / "report.html").write_bytes(report.result().encode(errors="replace"))
            for other in others:
                other.result()
        frames = {"centers.csv": self.centers, "averages.csv": self.averages, **self.extras}
        for name, frame in frames.items():
            write_csv(folder / name, frame)
        summary = msgspec.json.format(msgspec.json.encode(self.summary))
        (folder / "summary.json").write_bytes(summary)
        self.model.save(folder / "model.json")

    @fork_safe
    def report(self) -> str:
        """The HTML of the report."""
        from softmeans.report.page import render

        return render(self.findings)

    def __repr__(self) -> str:
        return f"<TableResult of {self.findings.name}: {self.findings.verdict.headline}>"
