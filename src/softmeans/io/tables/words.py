"""Text in cells: what stands for a gap, when two spellings are one, and how notes quote it."""

import unicodedata
from collections.abc import Sequence

import polars as pl

# Spaces, and the invisible characters that copying and fixed-width exports leave behind.
PADDING = " \t\n\r\0\u00a0\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"
# Past this many different values a column holds names or ids, whose spelling does not matter.
_MAX_SPELLINGS = 20_000

_GAPS = r"n[/.]?a\.?|#n/a|<na>|[+-]?nan|nat|null|\(blank\)|\\n|[?.]|[\-\u2013\u2014]{1,3}"
_ERRORS = r"#(div/0!|value!|ref!|name\?|num!|null!|spill!|calc!|#+)|err:\d+"
# Among numbers these mean "no value". Among words they may be a category.
_GAPS_AMONG_NUMBERS = r"none|nil|missing|unknown|n\.?d\.?|k\.a\.|\p{Sc} *-"
GAP = f"(?i)^({_GAPS}|{_GAPS_AMONG_NUMBERS})?$"
ERROR = f"(?i)^({_ERRORS})$"


def tidy(text: str) -> str:
    """``text`` with composed accents and single spaces."""
    return " ".join(unicodedata.normalize("NFC", text).strip(PADDING).split())


def fold(text: str) -> str:
    """The same key for spellings that differ only in case, spaces or Unicode form."""
    return tidy(unicodedata.normalize("NFKC", text)).casefold()


def trim(cells: pl.Series) -> pl.Series:
    """Cells without their padding, and null where nothing else is in them."""
    return cells.str.strip_chars(PADDING).replace("", None)


def parse_words(cells: pl.Series) -> tuple[pl.Series, list[list[str]]]:
    """Trimmed cells with null for gaps and one spelling a category; and the spellings merged."""
    gaps = cells.str.contains(f"(?i)^({_GAPS}|{_ERRORS})$")
    # Next to EU and APAC, or to NG and ZA, NA is a place.
    if (cells == "NA").any() and _are_initials(cells.filter(~gaps)):
        gaps &= cells != "NA"
    cells = cells.set(gaps.fill_null(False), None) if gaps.any() else cells
    if cells.head(2 * _MAX_SPELLINGS).n_unique() > _MAX_SPELLINGS:
        return cells, []
    spellings: dict[str, dict[str, int]] = {}
    for word, count in cells.drop_nulls().rename("word").value_counts().iter_rows():
        spellings.setdefault(fold(word), {})[word] = count
    chosen = {word: _best_spelling(counts) for counts in spellings.values() for word in counts}
    changes = {word: best for word, best in chosen.items() if word != best}
    merged = sorted(sorted(counts) for counts in spellings.values() if len(counts) > 1)
    return (cells.replace(changes) if changes else cells), merged


def _are_initials(cells: pl.Series) -> bool:
    return cells.n_unique() > 1 and bool(cells.str.contains("^[A-Z]{2,5}$").all())


def _best_spelling(counts: dict[str, int]) -> str:
    """The usual one, or else the one with the fewest capitals."""
    usual = max(counts, key=counts.__getitem__)
    return tidy(usual if 3 * counts[usual] > 2 * sum(counts.values()) else max(counts))


def quoted(text: object) -> str:
    """A user's text, short enough for a one-line message."""
    line = tidy(str(text)[:200])
    return f"'{line}'" if len(line) <= 40 else f"'{line[:37]}...'"


def listed(items: Sequence[object], limit: int = 4) -> str:
    shown = ", ".join(map(str, items[:limit]))
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit:,} more"


def rows_named(numbers: Sequence[int]) -> str:
    return f"row{'s' * (len(numbers) > 1)} {listed(numbers)}"
