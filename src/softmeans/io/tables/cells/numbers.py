"""Numbers as people write them: 1,234.5 and 1.234,5, $12, 12%, (12), 12 kg and <0.01."""

from typing import TypeVar, cast

import polars as pl

from softmeans.io.tables.options import Decimal
from softmeans.io.tables.schema import ColumnType

_Cells = TypeVar("_Cells", pl.Series, pl.Expr)

# Full-width digits and signs, other minus signs, and the spaces and apostrophes in thousands.
_LOOKALIKES = (
    {chr(0xFEE0 + ord(character)): character for character in "0123456789+-.,%()$<>"}
    | dict.fromkeys("\u2212\u2013", "-")
    | dict.fromkeys("\u00a0\u2009\u202f\u2019'", " ")
)
_CURRENCY = (
    r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|RMB|CAD|AUD|NZD|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK"
    r"|HUF|RUB|ZAR|HKD|SGD|KRW|TRY|[Kk]r\.?|Rs\.?|zł|Kč|元|円"
)
_SIGN = rf"{_CURRENCY}|%"
_PARTS = (
    rf"^ *(?<bound>[<>]=?|[≤≥])? *(?<open>\()?(?<minus>[+-])? *"
    rf"(?<before>{_SIGN})? *(?<inner>[+(-])?"
    r"(?<digits>[.,]?[0-9](?:[0-9., ]*[0-9])?\.?(?:[eE][+-]?[0-9]+)?)"
    r"(?<trailing>-)? *(?<after>[\p{L}\p{Sc}%°][\p{L}\p{Sc}°/²³.]{0,7})?(?<close>\))?$"
)
# A laboratory's words for an amount too small to measure.
_UNDETECTED = r"(?i)^(< *(l?lo[dqr]|m?dl|rl)|bdl|blo?[qd]|not detected|below detection.*)$"
# A form's last first or last choice, such as 10+ or "4 or less hours".
_BEYOND = r"\+|(?:or|and) (?:more|over|older|above|less|fewer|under)"
_OR_BEYOND = rf"(?i)^([^<>]*\d) ?(?:{_BEYOND})( \w+)?$"
# Programs write the largest float, 1.8e308, for infinity or for a gap. No sum could hold it.
_INFINITE = 1e305
EITHER_MARK = r"^[1-9][0-9]{0,2}[.,][0-9]{3}$"


def _grammar(decimal: str, thousands: str) -> str:
    """Groups of three digits, or of two before the last as in India."""
    groups = rf"[1-9][0-9]{{0,2}}(([{thousands} ][0-9]{{3}})+|(,[0-9]{{2}})+,[0-9]{{3}})"
    return rf"^({groups}|[0-9]*)([{decimal}][0-9]*)?([eE][+-]?[0-9]+)?$"


_GRAMMARS = {"point": _grammar(".", ","), "comma": _grammar(",", ".")}


class NumberEvidence:
    """What a sample of a column's cells shows about how it writes numbers.

    ``bounded`` marks the ``readable`` cells that give only a limit, such as <0.01.
    """

    def __init__(self, cells: pl.Series) -> None:
        parts = _split(cells)
        units = parts.filter(~parts["sign"].str.contains(f"^({_SIGN})?$"))["sign"]
        unit = units.mode().min() if len(units) else ""
        # One unit on nearly every cell is a unit; 3a, 3b and 10k, 2M are something else.
        self.unit = str(unit) if (units == unit).sum() >= 0.9 * len(cells) > 1 else ""
        self.readable = _readable(parts, self.unit)
        self.bounded = self.readable & parts["bounded"]
        parts = parts.filter(self.readable)
        self.signs: list[str] = sorted(set(parts["sign"].unique()) - {""})
        self.hints_at_thousands = _hints_at_thousands(parts)
        self.decimal = _decimal_shown(parts)
        bare = parts.filter(sign="")["digits"]
        self.fractions = bool("%" in self.signs and bare.str.contains("^0?[.,]").any()) and bool(
            bare.str.contains("^(0?[.,]|[01]$)").all()
        )


def _decimal_shown(parts: pl.DataFrame) -> Decimal | None:
    """The mark that a column's own cells settle on, if they do."""
    telling = parts.filter(pl.col("point") != pl.col("comma"))
    either = parts.filter("either")
    if telling.is_empty():
        # Those who count in dollars, pounds and yen put commas between thousands.
        priced = either["sign"].str.contains("^[$£¥\uffe5]") & either["digits"].str.contains(",")
        return "point" if priced.any() else None
    points, commas = telling["point"].sum(), telling["comma"].sum()
    # One mistyped 1,5 must not turn a column of 1.234 into thousands. One 1.234,5 does.
    plenty = (
        4 * telling.height > either.height or telling["digits"].str.contains("[.,].*[.,]").any()
    )
    if plenty and max(points, commas) > 4 * min(points, commas):
        return "point" if points > commas else "comma"
    return None


def _hints_at_thousands(parts: pl.DataFrame) -> bool:
    """Whether the points of a column such as 612, 21.249 may well stand between thousands.

    Fractions come with a fixed number of decimals, and then none is bare, or with as few as they
    need, and then one in ten has fewer than three and none ends in 0.
    """
    pointed = parts.filter(pl.col("either") & pl.col("digits").str.contains(".", literal=True))
    bare = parts.filter(pl.col("digits").str.contains("^[1-9][0-9]*$"))["digits"].str.len_bytes()
    if pointed.is_empty() or (bare > 3).any():
        return False
    if pointed["sign"].str.contains("^(€|EUR)$").all():
        return True
    digits = pointed["digits"]
    stand_out = any((digits.str.len_bytes() - 4 < length).all() for length in bare.unique())
    return len(bare) > 0 and (
        stand_out or digits.str.ends_with("0").any() or digits.n_unique() > 30
    )


def first_ambiguous(cells: pl.Series) -> int | None:
    """The position of the first cell that, like 1.234, has one value under each decimal mark."""
    likely = cells.str.contains(r"\d\D\d{3}(\D|$)").arg_true()
    for part in (likely.head(100), likely.slice(100)):
        if len(found := part.filter(_split(cells.gather(part))["either"])):
            return found[0]
    return None


def looks_numeric(cells: pl.Series) -> pl.Series:
    return _readable(_split(cells), "")


def parse_numbers(cells: pl.Series, style: ColumnType) -> pl.Series:
    """Trimmed cells as finite floats, with null for each that is not a number.

    A limit such as <0.01 or 10+ counts as that number, and "not detected" as 0.
    """
    plain = with_points(cells) if style.decimal == "comma" else cells
    values = plain.cast(pl.Float64, strict=False)
    dressed = (values.is_null() & cells.is_not_null()).arg_true()
    if len(dressed):
        values = values.scatter(dressed, _parse_dressed(cells.gather(dressed), style))
    return finite(values)


def with_points(cells: _Cells) -> _Cells:
    """1,5 as 1.5, and 1.234 as something that no longer passes for a bare number."""
    return cells.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)


def finite(values: pl.Series) -> pl.Series:
    """Floats with null for NaN and infinity. The sum and the largest soon rule both out."""
    total, largest = cast(float, values.sum()), cast(float, values.max() or 0)
    if total >= -_INFINITE and largest <= _INFINITE:
        return values
    return values.set(~(values.abs() <= _INFINITE).fill_null(True), None)


def _parse_dressed(cells: pl.Series, style: ColumnType) -> pl.Series:
    parts = _split(cells)
    digits = pl.col("digits")
    # A cell that only one mark can explain is read with that mark, whatever its column uses.
    pointed = pl.col("point") if style.decimal != "comma" else ~pl.col("comma")
    size = (
        pl.when(pointed)
        .then(digits.str.replace_many([",", " "], ["", ""]))
        .otherwise(digits.str.replace_many([".", " ", ","], ["", "", "."]))
        .cast(pl.Float64, strict=False)
    )
    if style.fractions:
        size = pl.when(sign="%").then(size / 100).otherwise(size)
    value = pl.when("negative").then(-size).otherwise(size)
    return parts.select(pl.when(_readable(parts, style.unit or "")).then(value)).to_series()


def _split(cells: pl.Series) -> pl.DataFrame:
    """Each cell's digits, its currency or unit, its minus, and the marks that explain it."""
    digits = pl.col("digits")
    opened = pl.col("open").is_not_null() | pl.col("inner").eq_missing("(")
    minus = pl.any_horizontal(pl.col("minus", "inner", "trailing").eq_missing("-"))
    sound = opened == pl.col("close").is_not_null()
    return (
        cells.str.replace_many(_LOOKALIKES)
        .str.replace(_UNDETECTED, "<0")
        .str.replace(_OR_BEYOND, ">$1$2")
        .str.extract_groups(_PARTS)
        .struct.unnest()
        .select(
            digits,
            sign=pl.coalesce("after", "before", pl.lit("")),
            negative=opened | minus,
            bounded=pl.col("bound").is_not_null(),
            either=digits.str.contains(EITHER_MARK).fill_null(False),
            **{
                mark: (sound & digits.str.contains(grammar)).fill_null(False)
                for mark, grammar in _GRAMMARS.items()
            },
        )
    )


def _readable(parts: pl.DataFrame, unit: str) -> pl.Series:
    known = parts["sign"].str.contains(f"^({_SIGN})?$") | (
        parts["sign"].str.to_lowercase() == unit.lower()
    )
    return known & (parts["point"] | parts["comma"])
