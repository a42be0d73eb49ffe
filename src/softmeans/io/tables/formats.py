"""Opening a source, and handing it to the reader of its format."""

import io
import sys
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from softmeans._extras import MissingExtraError
from softmeans.io.tables.delimited import Opener, read_delimited
from softmeans.io.tables.frames import from_array, from_pandas, from_polars, read_spss
from softmeans.io.tables.grid import Grid, TableError
from softmeans.io.tables.options import ReadOptions
from softmeans.io.tables.pieces import find_pieces, joined

# A format goes by its first bytes, so standard input and wrongly named files work too.
_SIGNATURES = {
    b"PK\x03\x04": "Excel",
    b"\xd0\xcf\x11\xe0": "Excel",
    b"PAR1\x15": "Parquet",
    b"$FL2@": "SPSS",
    b"$FL3@": "SPSS",
    b"\x93NUMPY": "NumPy",
}
_SUFFIXES = {".xlsx": "Excel", ".parquet": "Parquet", ".sav": "SPSS", ".npy": "NumPy"}


def source_name(source: Any) -> str:
    if not isinstance(source, str | PathLike):
        return "table"
    return "standard input" if str(source) == "-" else Path(source).name


def read_grid(source: Any, options: ReadOptions) -> Grid:
    if isinstance(source, str | PathLike):
        return _read_file(Path(source), options)
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return from_polars(source.lazy().collect())
    if hasattr(source, "iloc"):
        return from_pandas(source.to_frame() if source.ndim == 1 else source)
    return from_array(np.asarray(source))


def _read_file(path: Path, options: ReadOptions) -> Grid:
    if path.is_dir() and (found := find_pieces(path)):
        if not found.pieces:
            raise TableError("It has no rows of data.")
        return from_polars(joined([piece.read() for piece in found.pieces]))
    open_bytes = _opener(path)
    with open_bytes() as file:
        start = file.read(8)
        if not start:
            raise TableError("It is empty.")
        kind = next((kind for mark, kind in _SIGNATURES.items() if start.startswith(mark)), None)
        kind = kind or _SUFFIXES.get(path.suffix.lower())
        if options.sheet is not None and kind != "Excel":
            raise TableError("It is not a workbook, so --sheet does not apply.")
        if kind is None:
            return read_delimited(open_bytes, options)
        file.seek(0)
        try:
            return _read_binary(kind, file, options)
        except (TableError, MemoryError, MissingExtraError):
            raise
        # Each library has its own errors for a damaged file, and those written in Rust may panic.
        except (Exception, pl.exceptions.PanicException) as error:
            raise TableError(
                f"It is not a readable {kind} file: it may be damaged, cut short, locked with a "
                "password or of another type."
            ) from error


def _opener(path: Path) -> Opener:
    """Text is read more than once, so what comes through a pipe is kept."""
    if str(path) == "-":
        data = sys.stdin.buffer.read()
    elif path.is_fifo():
        data = path.read_bytes()
    else:
        absolute = path.absolute() if path.exists() else path
        return lambda: absolute.open("rb")
    return lambda: io.BytesIO(data)


def _read_binary(kind: str, file: BinaryIO, options: ReadOptions) -> Grid:
    if kind == "Excel":
        from softmeans.io.tables.workbooks import read_workbook

        return read_workbook(file.read(), options.sheet)
    if kind == "Parquet":
        return from_polars(pl.read_parquet(file))
    if kind == "SPSS":
        return read_spss(file)
    return from_array(np.lib.format.read_array(file, allow_pickle=False))
