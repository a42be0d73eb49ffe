"""Text in cells: what stands for a gap, and when two spellings are one."""

import unicodedata
from collections.abc import Sequence

import polars as pl

# Spaces, and the invisible characters that copying, fixed-width exports and DOS leave behind.
PADDING = " \t\n\r\0\x1a\u00a0\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"
# Past this many different values a column holds names or ids, whose spelling does not matter.
_MAX_SPELLINGS = 20_000

_GAPS = r"n[/.]?a\.?|#n/a|<na>|[+-]?nan|nat|null|\(blank\)|\\n|[?.]|[\-\u2013\u2014]{1,3}"
_ERRORS = r"#(div/0!|value!|ref!|name\?|num!|null!|spill!|calc!|#+)|err:\d+"
# Among numbers these mean "no value". Among words they may be a category.
_GAPS_AMONG_NUMBERS = r"none|nil|missing|unknown|n\.?d\.?|k\.a\.|\p{Sc} *-"
GAP = f"(?i)^({_GAPS}|{_GAPS_AMONG_NUMBERS})?$"
ERROR = f"(?i)^({_ERRORS})$"
_GAP_AMONG_WORDS = f"(?i)^({_GAPS}|{_ERRORS})$"
# What is written where somebody gave no answer.
NO_ANSWER = (
    r"(?i)^(refused|declined|skipped|pending|tbd|withheld|unsure|undecided|no (answer|opinion)"
    r"|(i )?(don.?t|do not) know|(can.?t|cannot) (say|choose)|prefer not to (say|answer)"
    r"|not (sure|applicable|available|asked|answered|stated|given|recorded))$"
)


def tidy(text: str) -> str:
    """``text`` with composed accents and single spaces."""
    return " ".join(unicodedata.normalize("NFC", text).strip(PADDING).split())


def fold(text: str) -> str:
    """The same key for spellings that differ only in case, spaces, Unicode form or a full stop."""
    key = tidy(unicodedata.normalize("NFKC", text)).casefold()
    return key.removesuffix(".") or key


def trim(cells: pl.Series) -> pl.Series:
    """Cells without their padding, and null where nothing else is in them."""
    return cells.str.strip_chars(PADDING).replace("", None)


def without(cells: pl.Series, words: Sequence[str]) -> pl.Series:
    """Trimmed cells, with null for each that is one of ``words`` in any letter case."""
    return cells.set(_among(cells, words), None) if words else cells


def words_like_gaps(cells: pl.Series) -> tuple[str, ...]:
    """Next to EU and APAC, or to NG and ZA, NA is a place."""
    if not (cells == "NA").any():
        return ()
    others = cells.filter(~cells.str.contains(_GAP_AMONG_WORDS)).unique()
    are_initials = len(others) > 1 and others.str.contains("^[A-Z]{2,5}$").all()
    return ("NA",) if are_initials and not _among(others, ["yes", "true"]).any() else ()


def parse_words(cells: pl.Series, kept: Sequence[str]) -> tuple[pl.Series, list[list[str]]]:
    """Trimmed cells with null for gaps and one spelling a category; and the spellings merged."""
    gaps = cells.str.contains(_GAP_AMONG_WORDS).fill_null(False)
    if gaps.any():
        cells = cells.set(gaps & ~_among(cells, kept), None)
    if cells.head(2 * _MAX_SPELLINGS).n_unique() > _MAX_SPELLINGS:
        return cells, []
    spellings: dict[str, dict[str, int]] = {}
    for word, count in cells.drop_nulls().rename("word").value_counts().iter_rows():
        spellings.setdefault(fold(word), {})[word] = count
    chosen = {word: _best_spelling(counts) for counts in spellings.values() for word in counts}
    changes = {word: best for word, best in chosen.items() if word != best}
    merged = sorted(sorted(counts) for counts in spellings.values() if len(counts) > 1)
    return (cells.replace(changes) if changes else cells), merged


def _among(cells: pl.Series, words: Sequence[str]) -> pl.Series:
    return cells.str.to_lowercase().is_in([word.lower() for word in words]).fill_null(False)


def _best_spelling(counts: dict[str, int]) -> str:
    """The usual one, or else the one with the fewest capitals."""
    usual = max(counts, key=counts.__getitem__)
    return tidy(usual if 3 * counts[usual] > 2 * sum(counts.values()) else max(counts))
