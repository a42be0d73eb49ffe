"""Numbers as people write them: 1,234.5 and 1.234,5, $12, 12%, (12) and 12 kg."""

import math
from typing import NamedTuple, TypeVar

import polars as pl

from softmeans.io.tables.options import Decimal

_Cells = TypeVar("_Cells", pl.Series, pl.Expr)

# Full-width digits and signs, other minus signs, and the spaces and apostrophes in thousands.
_LOOKALIKES = (
    {chr(0xFEE0 + ord(character)): character for character in "0123456789+-.,%()$"}
    | dict.fromkeys("\u2212\u2013", "-")
    | dict.fromkeys("\u00a0\u2009\u202f\u2019'", " ")
)
_CURRENCY = (
    r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|RMB|CAD|AUD|NZD|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK"
    r"|HUF|RUB|ZAR|HKD|SGD|KRW|TRY|[Kk]r\.?|Rs\.?|zł|Kč|元|円"
)
_SIGN = rf"{_CURRENCY}|%"
_PARTS = (
    rf"^ *(?<open>\()?(?<minus>[+-])? *(?<before>{_SIGN})? *(?<inner>[+(-])?"
    r"(?<digits>[.,]?[0-9](?:[0-9., ]*[0-9])?\.?(?:[eE][+-]?[0-9]+)?)"
    r"(?<trailing>-)? *(?<after>[\p{L}\p{Sc}%°][\p{L}\p{Sc}°/²³.]{0,7})?(?<close>\))?$"
)
EITHER_MARK = r"^[1-9][0-9]{0,2}[.,][0-9]{3}$"


def _grammar(decimal: str, thousands: str) -> str:
    """Groups of three digits, or of two before the last as in India."""
    groups = rf"[1-9][0-9]{{0,2}}(([{thousands} ][0-9]{{3}})+|(,[0-9]{{2}})+,[0-9]{{3}})"
    return rf"^({groups}|[0-9]*)([{decimal}][0-9]*)?([eE][+-]?[0-9]+)?$"


_GRAMMARS = {"point": _grammar(".", ","), "comma": _grammar(",", ".")}


class NumberStyle(NamedTuple):
    """``unit`` follows a column's numbers, and ``fractions`` says that its 12% stands by 0.15."""

    decimal: Decimal = "point"
    unit: str = ""
    fractions: bool = False


class NumberSurvey:
    """What a sample of a column's cells shows about how it writes numbers."""

    def __init__(self, cells: pl.Series) -> None:
        parts = _split(cells)
        units = parts.filter(~parts["sign"].str.contains(f"^({_SIGN})?$"))["sign"]
        unit = units.mode().min() if len(units) else ""
        # One unit on nearly every cell is a unit; 3a, 3b and 10k, 2M are something else.
        self.unit = str(unit) if (units == unit).sum() >= 0.9 * len(cells) > 1 else ""
        self.readable = _readable(parts, self.unit)
        parts = parts.filter(self.readable)
        self.signs: list[str] = sorted(set(parts["sign"].unique()) - {""})
        self.ambiguous = bool(parts["either"].any())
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


def first_ambiguous(cells: pl.Series) -> int:
    """The position of the first cell that, like 1.234, has one value under each decimal mark."""
    return _split(cells)["either"].arg_true()[0]


def looks_numeric(cells: pl.Series) -> pl.Series:
    return _readable(_split(cells), "")


def parse_numbers(cells: pl.Series, style: NumberStyle) -> pl.Series:
    """Trimmed cells as finite floats, with null for each that is not a number."""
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
    """Floats with null for NaN and infinity. A finite sum rules both out, and is quick."""
    if math.isfinite(values.sum()):
        return values
    return values.set(~values.is_finite().fill_null(True), None)


def _parse_dressed(cells: pl.Series, style: NumberStyle) -> pl.Series:
    parts = _split(cells)
    digits = pl.col("digits")
    # A cell that only one mark can explain is read with that mark, whatever its column uses.
    pointed = pl.col("point") if style.decimal == "point" else ~pl.col("comma")
    size = (
        pl.when(pointed)
        .then(digits.str.replace_many([",", " "], ["", ""]))
        .otherwise(digits.str.replace_many([".", " ", ","], ["", "", "."]))
        .cast(pl.Float64, strict=False)
    )
    if style.fractions:
        size = pl.when(sign="%").then(size / 100).otherwise(size)
    value = pl.when("negative").then(-size).otherwise(size)
    return parts.select(pl.when(_readable(parts, style.unit)).then(value)).to_series()


def _split(cells: pl.Series) -> pl.DataFrame:
    """Each cell's digits, its currency or unit, its minus, and the marks that explain it."""
    digits = pl.col("digits")
    opened = pl.col("open").is_not_null() | pl.col("inner").eq_missing("(")
    minus = pl.any_horizontal(pl.col("minus", "inner", "trailing").eq_missing("-"))
    sound = opened == pl.col("close").is_not_null()
    return (
        cells.str.replace_many(_LOOKALIKES)
        .str.extract_groups(_PARTS)
        .struct.unnest()
        .select(
            digits,
            sign=pl.coalesce("after", "before", pl.lit("")),
            negative=opened | minus,
            either=digits.str.contains(EITHER_MARK).fill_null(False),
            **{
                mark: (sound & digits.str.contains(grammar)).fill_null(False)
                for mark, grammar in _GRAMMARS.items()
            },
        )
    )


def _readable(parts: pl.DataFrame, unit: str) -> pl.Series:
    known = parts["sign"].str.contains(f"^({_SIGN})?$") | (parts["sign"] == unit)
    return known & (parts["point"] | parts["comma"])
