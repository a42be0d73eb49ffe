"""Several ratings typed into one cell: ``0.3 0.5``, ``{0.3, 0.5}``, ``0.3;0.5`` or ``0,3;0,5``."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import Any

_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[+-]?[0-9]+)?")
_SEPARATORS = re.compile(r"[\s,;|、]+")
_INNER_COMMA = re.compile(r"(?<=[0-9]),(?=[0-9])")
_NOT_A_COMMA = re.compile(r"[0-9](?:\s+|\s*[;|、]\s*)[-+0-9]")
_BRACKETS = ("{}", "[]", "()", "【】")
_NO_RATING = {"", "-", "?", ".", "na", "n/a", "nan", "none", "null"}


def parse_cell(text: str, decimal: str = ".") -> list[float] | None:
    """The ratings in a cell, or None if it holds something else. A blank cell has none."""
    text = _tidy(text)
    if text[:1] + text[-1:] in _BRACKETS:
        text = text[1:-1]
    if decimal == ",":
        text = _INNER_COMMA.sub(".", text)
    words = [word for word in _SEPARATORS.split(text) if word not in _NO_RATING]
    return [float(word) for word in words] if all(map(_NUMBER.fullmatch, words)) else None


def decimal_mark(cells: Collection[str], low: float, high: float) -> str:
    """Whether "3,4" is two ratings (".") or one (",") in a table with these cells."""
    cells = {_tidy(cell) for cell in cells}
    doubtful = sorted(c for c in cells if "," in c and _INNER_COMMA.search(c) and parse_cell(c))
    if not doubtful or not all(parse_cell(cell, ",") for cell in doubtful):
        return "."
    # Where something else parts the ratings, the comma is not needed for that.
    if any(_NOT_A_COMMA.search(cell) for cell in doubtful):
        return ","
    fitting = [
        mark
        for mark in ".,"
        if all(low <= x <= high for cell in doubtful for x in parse_cell(cell, mark) or ())
    ]
    if len(fitting) == 1:
        return fitting[0]
    if not fitting or any(cell[:1] + cell[-1:] in _BRACKETS or ", " in cell for cell in cells):
        return "."
    raise ValueError(
        f"The cell {doubtful[0][:40]!r} could hold two ratings, or one with a decimal comma. Say "
        "which by giving the decimal mark: '.' for two ratings, ',' for one."
    )


def holds_ratings(column: Iterable[Any]) -> bool:
    """Whether most filled cells are ratings. A few typing errors still leave it such a column."""
    verdicts = [
        not isinstance(cell, str) or parse_cell(cell) is not None
        for cell in column
        if cell is not None and cell == cell
    ]
    return 2 * sum(verdicts) > len(verdicts)


def format_element(element: Iterable[float]) -> str:
    """``{0.3, 0.5}``, without the NaN that pads an element."""
    return "{" + ", ".join(f"{value:.6g}" for value in element if not math.isnan(value)) + "}"


def _tidy(text: str) -> str:
    # Full-width digits and punctuation become plain. NFKC would also turn 3² into 32.
    if not text.isascii():
        text = "".join(unicodedata.normalize("NFKC", c) if c >= "\uff00" else c for c in text)
    return text.replace("\N{MINUS SIGN}", "-").strip().lower()
