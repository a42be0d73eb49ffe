"""Clustering a stream. A sample settles the preparation, k and the report; all rows the centres."""

import functools
import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from softmeans._backends.places import LazyArray
from softmeans.apps.table.fitting import unfitted
from softmeans.apps.table.model import TableModel
from softmeans.apps.table.options import Request
from softmeans.apps.table.population import Population
from softmeans.apps.table.preparation import Prepared, known_numbers
from softmeans.apps.table.reading import read_for
from softmeans.apps.table.result import TableResult
from softmeans.apps.table.roles import find_all
from softmeans.apps.table.run import Run
from softmeans.apps.table.streaming.assigning import Reader, write_assignments
from softmeans.apps.table.streaming.stream import Stream, stream_for
from softmeans.apps.table.workflow import analyse
from softmeans.io.tables import Table
from softmeans.io.tables.pieces import ArrayFile, Piece, joined

# Methods that need all the rows at once read up to this many cells, which takes about 10 GB.
_WHOLE_CELLS = 250_000_000
_SAMPLE_ROWS, _SAMPLE_CELLS, _MIN_SAMPLE_ROWS = 100_000, 4_000_000, 2_000


def analyse_large(
    request: Request, client: Any, folder: Path, progress: Callable[[str], None]
) -> TableResult:
    """As ``analyse``. A streamed run writes assignments.csv into ``folder`` as it goes."""
    stream, fitting = stream_for(request.source, client), request.fitting
    if fitting.spss or not getattr(unfitted(fitting), "_sums_over_rows", False):
        if client or (stream and stream.n_rows * stream.n_columns > _WHOLE_CELLS):
            what = "--spss" if fitting.spss else f"The method {fitting.method_name}"
            limit = "so it cannot use --scheduler" if client else f"up to {_WHOLE_CELLS:,} cells"
            raise ValueError(f"{what} needs all the rows in memory, {limit}. Use fcm or kmeans.")
        stream = None
    if stream is None:
        return analyse(request, read_for(request), progress, _Sent() if client else Population())

    size = max(min(_SAMPLE_ROWS, _SAMPLE_CELLS // stream.n_columns), _MIN_SAMPLE_ROWS)
    rng = np.random.default_rng(0)
    chosen = np.sort(rng.choice(stream.n_rows, min(size, stream.n_rows), replace=False))
    cells = joined(list(stream.map(functools.partial(_sampled, chosen))))
    table = replace(read_for(request, cells=cells), name=stream.name)
    if len(chosen) < stream.n_rows:
        request = _naming_counters(request, table, stream.n_rows)
    rows = _Streamed(stream, request, folder, progress, chosen)
    try:
        return analyse(request, table, progress, rows)
    finally:
        rows.scratch.unlink(missing_ok=True)


def _naming_counters(request: Request, sample: Table, n_rows: int) -> Request:
    """Take columns that number the rows as ids. In a sample their steps of one cannot be seen."""

    def counts_rows(values: np.ndarray) -> bool:
        spans_them = len(values) == len(sample.values) and 0.99 < np.ptp(values) / n_rows < 1.5
        return spans_them and not (values % 1).any() and len(np.unique(values)) == len(values)

    options = request.options
    named = find_all(sample, [*options.id, *options.ignore, *options.columns, *options.categorical])
    numbers = (column for column in sample.values if column.dtype.is_float())
    found = [c.name for c in numbers if c.name not in named and counts_rows(known_numbers(c))]
    return replace(request, options=replace(options, id=[*options.id, *found]))


class _Sent(Population):
    """A table that was read here, and is fitted on the cluster."""

    def samples(self, model: TableModel, prepared: Prepared) -> Any:
        import dask.array as da

        return da.from_array(prepared.samples, ("16 MiB", -1), name=False)


class _Streamed(Population):
    is_sampled = True

    def __init__(
        self,
        stream: Stream,
        request: Request,
        folder: Path,
        progress: Callable[[str], None],
        positions: np.ndarray,
    ) -> None:
        self._stream, self._reading, self._progress = stream, request.reading, progress
        self._folder, self._positions = folder, positions
        # Beside the outputs, because the temporary folder may itself be in memory.
        self.scratch = folder / "vectors"

    def samples(self, model: TableModel, prepared: Prepared) -> Any:
        stream, width = self._stream, prepared.vectors.shape[1]
        vectors = functools.partial(_vectors, Reader(model, self._reading, stream.name))
        if stream.client:
            import dask
            import dask.array as da

            parts = (dask.delayed(functools.partial(vectors, piece))() for piece in stream.pieces)
            return da.concatenate([da.from_delayed(p, (math.nan, width), float) for p in parts])
        with self.scratch.open("wb") as file:
            n_bytes = sum(file.write(part.tobytes()) for part in stream.map(vectors))
        return _Vectors(ArrayFile(self.scratch, 0, (n_bytes // 8 // width, width), np.dtype(float)))

    def complete(self, run: Run) -> list[str]:
        self.scratch.unlink(missing_ok=True)
        # The model travels with each piece, and need not bring a label for every row.
        del run.model.estimator.labels_
        self._progress("Assigning the rows")
        reader = Reader(run.model, self._reading, self._stream.name)
        run.sizes, notes = write_assignments(self._stream, reader, self._folder / "assignments.csv")
        run.positions = self._positions
        if len(self._positions) < run.sizes.sum():
            notes.append(
                f"The centres, sizes and assignments are those of all rows. The scaling, the "
                f"categories, the choice of k and the report's other figures come from a random "
                f"{len(self._positions):,} of them."
            )
        return notes


class _Vectors(LazyArray):
    def __init__(self, file: ArrayFile) -> None:
        self._file, self.shape, self.dtype = file, (file.shape[0], file.shape[1]), file.dtype

    def __getitem__(self, index: Any) -> np.ndarray:
        if isinstance(index, slice):
            start, stop, _ = index.indices(self.shape[0])
            return self._file.rows(start, stop - start)
        return np.concatenate([self._file.rows(position, 1) for position in index])


def _sampled(chosen: np.ndarray, piece: Piece) -> Any:
    first, last = chosen.searchsorted([piece.first, piece.first + piece.n_rows])
    cells, positions = piece.read(), chosen[first:last] - piece.first
    return cells[positions] if isinstance(cells, np.ndarray) else cells[positions, :]


def _vectors(reader: Reader, piece: Piece) -> np.ndarray:
    return reader.model.prepare(reader.table(piece)).vectors
