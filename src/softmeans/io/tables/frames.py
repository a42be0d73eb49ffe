"""Tables that know their columns: data frames, arrays and SPSS files."""

from typing import Any, BinaryIO

import numpy as np
import polars as pl

from softmeans._extras import require
from softmeans.io.tables.grid import Grid, TableError, column_keys, keyed
from softmeans.io.tables.words import listed, quoted


def from_polars(frame: pl.DataFrame) -> Grid:
    return _grid(frame.columns, keyed(frame).get_columns())


def from_pandas(frame: Any) -> Grid:
    """Convert by way of NumPy, since Polars' own conversion needs PyArrow."""
    column_keys(frame.shape[1])
    if frame.index.dtype.kind not in "iu" or frame.index.name is not None:
        frame = frame.reset_index(allow_duplicates=True)
    names = [
        " ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns
    ]
    return _grid(names, [_from_pandas_column(column) for _, column in frame.items()])


def _from_pandas_column(column: Any) -> pl.Series:
    if column.dtype.kind == "M":
        return pl.Series(column.dt.tz_localize(None).to_numpy("datetime64[us]"))
    if column.dtype.kind == "m":
        return pl.Series(column.to_numpy("timedelta64[us]"))
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iufb":
        return _from_numpy_column(column.to_numpy())
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    text = pl.Series([None if gap else str(cell) for cell, gap in cells], dtype=pl.String)
    return text.cast(pl.Categorical) if column.dtype.name == "category" else text


def from_array(array: np.ndarray) -> Grid:
    if array.dtype.names and array.ndim == 1:
        names = list(array.dtype.names)
        return _grid(names, [_from_numpy_column(array[name]) for name in names])
    if array.ndim not in (1, 2):
        raise TableError(f"A table has rows and columns, but this array's shape is {array.shape}.")
    columns = np.atleast_2d(array.T)
    # Named at once: a nameless column of gaps would be dropped, and the later ones renumbered.
    names = [f"column_{at}" for at, _ in enumerate(column_keys(len(columns)), 1)]
    return _grid(names, list(map(_from_numpy_column, columns)))


def _from_numpy_column(column: np.ndarray) -> pl.Series:
    if column.ndim > 1 or column.dtype.kind in "cV":
        raise TableError(f"A table holds real numbers or text, not {column.dtype} cells.")
    if column.dtype.kind not in "iufb":
        return pl.Series(column.astype(str))
    if column.dtype.kind == "f":
        wanted = np.float32 if column.itemsize <= 4 else np.float64
        return pl.Series(np.ascontiguousarray(column, wanted), nan_to_null=True)
    return pl.Series(np.ascontiguousarray(column, column.dtype.newbyteorder("=")))


def read_spss(file: BinaryIO) -> Grid:
    """User-missing values become gaps, and codes that all have labels become categories."""
    frame, about = require("pyreadstat", "spss").read_sav(file, output_format="polars")
    labelled = []
    for name, labels in about.variable_value_labels.items():
        codes = frame[name].drop_nulls()
        # An ordinal scale keeps its numbers, as does one with labels only on its ends.
        if about.variable_measure.get(name) != "ordinal" and set(codes.unique()) <= labels.keys():
            words = pl.Series(name, list(map(labels.get, frame[name])), dtype=pl.String)
            frame = frame.with_columns(words.cast(pl.Categorical))
            labelled.append(quoted(name))
    grid = from_polars(frame)
    if labelled:
        grid.notes.append(f"Read the value labels of {listed(labelled)} in place of the codes.")
    return grid


def _grid(names: list[str], columns: list[pl.Series]) -> Grid:
    keys = column_keys(len(columns))
    frame = pl.DataFrame(dict(zip(keys, map(_flat, columns), strict=True)))
    return Grid(lambda: [frame], names)


def _flat(column: pl.Series) -> pl.Series:
    """A CSV file can hold no lists or bytes, so they become text. Durations become days."""
    if column.dtype == pl.Duration:
        return column.dt.total_microseconds() / 86_400e6
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Null):
        cells = [None if cell is None else str(cell) for cell in column.to_list()]
        return pl.Series(cells, dtype=pl.String)
    return column
