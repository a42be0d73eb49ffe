"""Rows that show what the clusters are like: typical ones, and doubtful ones."""

import numpy as np
import polars as pl

from softmeans._charts.names import shortened
from softmeans.apps.table.describe.clustering import Clustering
from softmeans.apps.table.prepare.base import as_text
from softmeans.io.tables.cells.private import masked
from softmeans.report.findings import CLEAR_MEMBERSHIP, MAX_CLUSTERS, Grid

_TYPICAL_ROWS, _BORDERLINE_ROWS, _CANDIDATES = 3, 10, 300


def typical_rows(found: Clustering, columns: list[str]) -> Grid:
    labels, distances = found.assigned.labels, found.assigned.distances
    chosen = []
    for j in range(min(found.n_clusters, MAX_CLUSTERS)):
        members = np.flatnonzero(labels == j)
        chosen += _first(found, members, distances[members], _TYPICAL_ROWS)
    header, cells = _examples(found, chosen, columns)
    rows = [[labels[i] + 1, *row] for i, row in zip(chosen, cells, strict=True)]
    return Grid("Typical rows", ["Cluster", *header], rows, "Rows near each centre.")


def borderline_rows(found: Clustering, columns: list[str]) -> Grid:
    shares = found.assigned.degrees["membership"]
    among = np.arange(len(shares))[found.described][found.labels >= 0]
    second, first = np.sort(shares[among], axis=1)[:, -2:].T
    chosen = _first(found, among, first - second, _BORDERLINE_ROWS)
    header, cells = _examples(found, chosen, columns)
    rows = [
        [" or ".join(f"{j + 1} ({shares[i, j]:.0%})" for j in np.argsort(-shares[i])[:2]), *row]
        for i, row in zip(chosen, cells, strict=True)
    ]
    caption = "Rows whose two largest memberships are close."
    if (first >= CLEAR_MEMBERSHIP).all():
        caption += " Even these are in little doubt."
    return Grid("Borderline rows", ["Cluster", *header], rows, caption)


def _first(found: Clustering, samples: np.ndarray, keys: np.ndarray, count: int) -> list[int]:
    """Those with the smallest keys and few gaps. An empty row is near any centre, and in doubt."""
    best = np.argpartition(keys, min(_CANDIDATES, len(keys) - 1))[:_CANDIDATES]
    n_gaps = np.isnan(found.prepared.vectors[samples[best]]).sum(axis=1)
    return samples[best][np.lexsort((keys[best], n_gaps))[:count]].tolist()


def row_names(found: Clustering, rows: np.ndarray, chosen: np.ndarray) -> list[str]:
    """The labels of the table's ``rows[chosen]``, or else their numbers."""
    if not found.roles.labels:
        return [f"Row {number}" for number in _numbers(found, rows[chosen])]
    labels = (_cells(found, name, rows[chosen]) for name in found.roles.labels)
    return [shortened(", ".join(cells)) for cells in zip(*labels, strict=True)]


def _examples(
    found: Clustering, samples: list[int], columns: list[str]
) -> tuple[list[str], list[list[str]]]:
    """The samples' values, after their labels, or after their row numbers if they have none."""
    rows, names = found.first_rows[samples], [*found.roles.labels, *columns]
    shown = [[shortened(cell, 40) for cell in _cells(found, name, rows)] for name in names]
    header = [shortened(name, 40) for name in names]
    if not found.roles.labels:
        header, shown = ["Row", *header], [_numbers(found, rows), *shown]
    return header, list(map(list, zip(*shown, strict=True)))


def _cells(found: Clustering, name: str, rows: np.ndarray) -> list[str]:
    """As text to be shown. Any column of text may have somebody's address in a stray cell."""
    series = found.table.column(name)[rows]
    texts = list(map(as_text, series))
    is_safe = series.dtype != pl.String or name in found.roles.shown_ids
    return texts if is_safe else list(map(masked, texts))


def _numbers(found: Clustering, rows: np.ndarray) -> list[str]:
    return [f"{row + 1}" for row in (rows if found.positions is None else found.positions[rows])]
