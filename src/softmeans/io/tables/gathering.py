"""Collecting a table's rows, with plain numbers stored as floats as soon as they are read."""

import polars as pl

from softmeans.io.tables.grid import spread
from softmeans.io.tables.layout import ROW, Layout
from softmeans.io.tables.words import GAP, PADDING

# Codes such as 00123, and digits past a float's precision, need a closer look.
_CODE = r"^\s*(0\d+|\d{16,})\s*$"


def gather(layout: Layout, as_text: set[str]) -> pl.DataFrame:
    """All the data rows. Text columns that hold only plain numbers and gaps become floats.

    Floats take half the memory of text or less, and need no more work. Columns in ``as_text``
    stay as they are.
    """
    parts: list[pl.DataFrame] = []
    plain: list[str] | None = None
    # Columns that stopped being plain after their first cells had been converted.
    spoiled: list[str] = []
    for batch in layout.batches():
        if plain is None:
            plain = _without_codes(batch.drop(as_text).select(pl.col(pl.String)))
        floats = _plain_floats(batch[plain]) if plain else {}
        if parts:
            spoiled += [key for key in plain if key not in floats]
        plain = list(floats)
        parts.append(batch.with_columns(floats.values()))
    gathered = pl.concat([part.drop(spoiled) for part in parts])
    return with_text(gathered, layout, spoiled).select(parts[0].columns)


def with_text(gathered: pl.DataFrame, layout: Layout, keys: list[str]) -> pl.DataFrame:
    """``gathered`` with the columns ``keys`` read again, as text."""
    if not keys:
        return gathered
    return gathered.with_columns(pl.concat(batch[[ROW, *keys]] for batch in layout.batches()))


def _without_codes(cells: pl.DataFrame) -> list[str]:
    if cells.is_empty():
        return []
    sample = cells[spread(cells.height, 200)]
    coded = sample.select(pl.all().str.contains(_CODE).any()).row(0)
    return [key for key, is_coded in zip(cells.columns, coded, strict=True) if not is_coded]


def _plain_floats(cells: pl.DataFrame) -> dict[str, pl.Series]:
    converted = cells.select(pl.all().cast(pl.Float64, strict=False))
    plain = {}
    for text, floats, total in zip(cells, converted, converted.sum().row(0), strict=True):
        # A sum that is finite rules out NaN and infinity.
        if floats.null_count() > text.null_count() or total - total != 0:
            text = text.str.strip_chars(PADDING)
            floats = text.cast(pl.Float64, strict=False).fill_nan(None)
            others = text.filter(~floats.is_finite().fill_null(False))
            if floats.null_count() == len(floats) or not others.str.contains(GAP).all():
                continue
        plain[floats.name] = floats
    return plain
