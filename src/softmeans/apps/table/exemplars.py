"""Rows that show what the clusters are like: typical ones, doubtful ones, and core members."""

import numpy as np
import polars as pl

from softmeans.apps.table.preparation import as_text, column_of, counted, listed, shortened
from softmeans.apps.table.run import Run
from softmeans.report.findings import CLEAR_MEMBERSHIP, MAX_CLUSTERS, Cluster, Grid

_TYPICAL_ROWS, _BORDERLINE_ROWS = 3, 10


def typical_rows(run: Run, columns: list[str]) -> Grid:
    labels, distances = run.assigned.labels, run.assigned.distances
    chosen = []
    for j in range(min(run.n_clusters, MAX_CLUSTERS)):
        members = np.flatnonzero(labels == j)
        chosen += members[_smallest(distances[members], _TYPICAL_ROWS)].tolist()
    header, cells = _examples(run, chosen, columns)
    rows = [[labels[i] + 1, *row] for i, row in zip(chosen, cells, strict=True)]
    return Grid("Typical rows", ["Cluster", *header], rows, "The rows nearest to each centre.")


def borderline_rows(run: Run, columns: list[str]) -> Grid:
    shares = run.assigned.degrees["membership"]
    among = np.arange(len(shares))[run.described][run.labels >= 0]
    second, first = np.sort(shares[among], axis=1)[:, -2:].T
    chosen = among[_smallest(first - second, _BORDERLINE_ROWS)].tolist()
    header, cells = _examples(run, chosen, columns)
    rows = [
        [" or ".join(f"{j + 1} ({shares[i, j]:.0%})" for j in np.argsort(-shares[i])[:2]), *row]
        for i, row in zip(chosen, cells, strict=True)
    ]
    caption = "The rows whose two largest memberships are closest."
    if (first >= CLEAR_MEMBERSHIP).all():
        caption += " Even these are in little doubt."
    return Grid("Borderline rows", ["Cluster", *header], rows, caption)


def core_members(run: Run, least: float) -> pl.DataFrame:
    """The rows with at least this membership in their own cluster, as Mfuzz's acore lists them."""
    labels, memberships = run.assigned.labels, run.assigned.memberships
    own = np.ones(len(labels)) if memberships is None else memberships[range(len(labels)), labels]
    core = np.flatnonzero((labels >= 0) & (own >= least))
    core = core[np.lexsort((-own[core], labels[core]))]
    rows = run.first_rows[core]
    members = pl.DataFrame({"cluster": labels[core] + 1, "row": rows + 1, "membership": own[core]})
    names = [name for name in run.roles.labels if name not in members.columns]
    ids = {
        name: [as_text(cell) for cell in column_of(run.table.values, name)[rows]] for name in names
    }
    return members.hstack(pl.DataFrame(ids).get_columns())


def with_core(cluster: Cluster, members: pl.DataFrame) -> Cluster:
    """``cluster``, with a line that names its first core members, by id or else by row number."""
    names = members.filter(cluster=cluster.number)[:, 3 if members.width > 3 else 1].to_list()
    line = f"{counted(len(names), 'core member')}: {listed(names, 5)}." if names else ""
    return cluster._replace(core=line)


def _smallest(values: np.ndarray, count: int) -> np.ndarray:
    found = (
        np.argpartition(values, count)[:count] if len(values) > count else np.arange(len(values))
    )
    return found[np.argsort(values[found])]


def _examples(
    run: Run, samples: list[int], columns: list[str]
) -> tuple[list[str], list[list[str]]]:
    """The samples' values, after their labels, or after their row numbers if they have none."""
    rows, names = run.first_rows[samples], [*run.roles.labels, *columns]
    columns_shown = (column_of(run.table.values, name)[rows] for name in names)
    texts = [
        [shortened(as_text(cell), 40) for cell in row] for row in zip(*columns_shown, strict=True)
    ]
    header = [shortened(name, 40) for name in names]
    if run.roles.labels:
        return header, texts
    rows = rows if run.positions is None else run.positions[rows]
    return ["Row", *header], [[f"{i + 1}", *row] for i, row in zip(rows, texts, strict=True)]
