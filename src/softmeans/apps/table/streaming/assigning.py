"""Applying a model to a stream, and writing each piece's rows as soon as they are assigned."""

import functools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from softmeans.apps.table.model import TableModel
from softmeans.apps.table.ratings import Ratings
from softmeans.apps.table.streaming.stream import Stream, stream_for
from softmeans.io.outputs import write_csv
from softmeans.io.tables import ReadOptions, Table
from softmeans.io.tables.pieces import Piece

_MAX_NOTES = 20


class Reader(NamedTuple):
    """Reads the pieces of the input ``name`` as the model's training rows were read."""

    model: TableModel
    reading: ReadOptions
    name: str

    def table(self, piece: Piece) -> Table:
        return replace(self.model.read(piece.read(), self.reading), name=self.name)


def assign_file(
    model: TableModel, source: str, reading: ReadOptions, client: Any, path: Path
) -> tuple[np.ndarray, list[str]]:
    """As ``write_assignments``, for an input of any size and format."""
    # Ratings of one object may lie in several pieces.
    if not isinstance(model.preparation, Ratings) and (stream := stream_for(source, client)):
        return write_assignments(stream, Reader(model, reading, stream.name), path)
    table = model.read(source, reading)
    columns, notes = model.apply(table)
    table.write_csv(path, columns)
    return np.bincount(columns["cluster"]), [*table.notes, *notes]


def write_assignments(stream: Stream, reader: Reader, path: Path) -> tuple[np.ndarray, list[str]]:
    """The rows in cluster 0 and in each other one, and the first note of each kind."""
    sizes = np.zeros(len(reader.model.estimator.cluster_centers_) + 1, int)
    first: dict[str, tuple[Piece, str]] = {}
    repeats: Counter[str] = Counter()

    def frames() -> Iterator[pl.DataFrame]:
        results = stream.map(functools.partial(_assigned, reader))
        for piece, (parts, notes) in zip(stream.pieces, results, strict=True):
            for note in notes:
                # Notes of one kind differ only in their counts and examples.
                kind = re.sub(r"'.*'|[\d, ]+|s\b", "", note)
                first.setdefault(kind, (piece, note))
                repeats[kind] += 1
            for part in parts:
                sizes[:] += np.bincount(part["cluster"], minlength=len(sizes))
                yield part

    write_csv(path, frames())
    notes = [_placed(*first[kind], repeats[kind] - 1) for kind in first]
    return sizes, notes[:_MAX_NOTES]


def _assigned(reader: Reader, piece: Piece) -> tuple[list[pl.DataFrame], list[str]]:
    table = reader.table(piece)
    columns, notes = reader.model.apply(table)
    return list(table.joined(columns)), [*table.notes, *notes]


def _placed(piece: Piece, note: str, n_more: int) -> str:
    more = f" (and likewise in {n_more:,} later batch{'es' * (n_more > 1)})" if n_more else ""
    return f"Among rows {piece.first + 1:,} to {piece.first + piece.n_rows:,}{more}: {note}"
