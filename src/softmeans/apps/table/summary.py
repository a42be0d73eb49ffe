"""The figures of a run for programs: summary.json and centers.csv."""

from typing import Any

import numpy as np
import polars as pl

from softmeans.apps.table.roles import Roles
from softmeans.apps.table.run import Run
from softmeans.io.tables import Table
from softmeans.report.findings import Findings


def basic_summary(
    table: Table, roles: Roles, method: str, sizes: list[int], findings: Findings
) -> dict[str, Any]:
    return {
        "n_rows": len(table.values),
        "n_clusters": len(sizes),
        "method": method,
        "columns_used": roles.used,
        "columns_not_used": {name: why for why, names in roles.carried.items() for name in names},
        "cluster_sizes": sizes,
        "verdict": findings.verdict.headline,
        "reason": findings.verdict.reason,
        "confidence": findings.verdict.confidence,
        "notes": findings.notes,
        "command": findings.command,
    }


def summarise(run: Run, findings: Findings) -> dict[str, Any]:
    model, sizes = run.model, run.sizes.tolist()
    summary = basic_summary(run.table, run.roles, model.method, sizes[1:], findings)
    summary |= {"n_rows": sum(sizes), "n_unassigned": sizes[0], "silhouette": run.silhouette}
    for name in ("m", "objective", "n_iter"):
        summary[name] = np.asarray(getattr(model.estimator, f"{name}_", None)).tolist()
    if run.selection:
        summary["selection"] = run.selection.scores.to_dicts()
    if findings.anova:
        names = [feature.name for feature in model.preparation.features]
        summary["anova"] = pl.DataFrame({"column": names} | run.anova._asdict()).to_dicts()
    if findings.details:
        summary["tables"] = {grid.title: [grid.header, *grid.rows] for grid in findings.details}
    return summary


def centers(run: Run) -> pl.DataFrame:
    columns = run.model.preparation.centers_table(run.centers, run.model.estimator)
    columns = {"cluster_input" if name == "cluster" else name: v for name, v in columns.items()}
    return pl.DataFrame({"cluster": range(1, run.n_clusters + 1)} | columns)
