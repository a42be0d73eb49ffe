"""R-type clustering of a table: its columns are grouped, not its rows."""

from typing import Any

import numpy as np
import polars as pl

from softmeans.apps.table.learning import Learned
from softmeans.apps.table.model import TableModel
from softmeans.apps.table.options import Request
from softmeans.apps.table.preparation import counted, listed
from softmeans.apps.table.result import TableResult
from softmeans.apps.table.summary import basic_summary
from softmeans.io.tables import Table, read_table
from softmeans.report.findings import Findings, Grid, Verdict

_SHOWN_MEMBERS = 12


def cluster_variables(
    table: Table, learned: Learned, estimator: Any, request: Request
) -> TableResult:
    """The result has a row for each of the table's features."""
    if request.n_clusters is None:
        raise ValueError("--method variables needs -k. Its dendrogram then helps to choose again.")
    preparation, prepared = learned.preparation, learned.preparation.apply(table.values)
    estimator.set_params(n_clusters=request.n_clusters).fit(prepared.vectors)
    names, labels = np.array([f.name for f in preparation.features], object), estimator.labels_
    leaders = names[estimator.representatives_].tolist()
    rows = [
        [j + 1, leader, listed(names[labels == j].tolist(), _SHOWN_MEMBERS)]
        for j, leader in enumerate(leaders)
    ]
    findings = Findings(
        table.name,
        Verdict(
            f"{counted(len(leaders), 'group')} of columns",
            "The columns of a group are correlated, and its representative can stand for them.",
        ),
        {"Rows": f"{len(table.values):,}", "Columns": f"{len(names):,}", "Method": "variables"},
        [*table.notes, *learned.notes, *prepared.notes],
        request.command,
        details=[Grid("The groups", ["Cluster", "Representative", "Columns"], rows)],
        linkage=estimator.linkage_,
        leaf_names=names.tolist(),
    )
    sizes = np.bincount(labels).tolist()
    return TableResult(
        read_table(pl.DataFrame({"column": names.tolist()}), text=True),
        pl.DataFrame({"cluster": labels + 1, "representative": [leaders[j] for j in labels]}),
        pl.DataFrame({"representative": leaders}).with_row_index("cluster", 1),
        basic_summary(table, learned.roles, "variables", sizes, findings),
        TableModel(preparation, "variables", estimator),
        findings,
        request.files,
    )
