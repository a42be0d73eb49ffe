"""Which of a table's columns are clustered, and why the others are only carried along."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from softmeans.apps.table.options import Options
from softmeans.apps.table.preparation import column_of, known_numbers, listed
from softmeans.io.tables import Table, fold

MAX_AUTOMATIC_CATEGORIES = 50

# A column's name is judged by its last word, so that "number of visits" is a measure.
_ID_WORDS = {"id", "uid", "uuid", "guid", "zip", "zipcode", "postcode", "plz", "phone", "sku"}
_ID_WORDS |= {"postal", "tel", "telephone", "fax", "ean", "isbn", "ssn"}
_ID_ENDINGS = ("编号", "序号", "学号", "工号", "番号", "nummer", "postal code", "zip code")
# These name an id only if nearly every row has its own value.
_LIKELY_ID_WORDS = {
    *("no", "nr", "num", "number", "numero", "numéro", "code", "key", "ref", "index", "row", "#"),
    *("account", "case", "client", "customer", "patient", "respondent", "subject", "user"),
    *("object", "order", "member", "participant", "record", "sample", "student", "employee"),
    *("cust", "acct", "emp", "product", "item", "invoice", "card"),
}
_NAME_WORDS = {"name", "surname", "firstname", "lastname", "nom", "nombre", "姓名", "名称", "email"}
_TEXT_WORDS = {"comment", "comments", "note", "notes", "remark", "remarks", "description", "备注"}
_CODE_WORDS = {"code", "type", "category"}
# The report is passed around, so it names rows by these only if nothing else does.
_CONTACT_WORDS = {"email", "zip", "zipcode", "postcode", "postal", "plz"}
_CONTACT_WORDS |= {"phone", "telephone", "tel", "mobile", "fax", "card", "ssn"}
_STATISTIC = re.compile(
    r"\b(p ?adj|[pq] ?val(ue)?|fdr|log ?fc|fold change|base mean|entrez|total|sum)\b"
)
_WIDER, _LONG_NUMBER, _FEW_VALUES = 4, 1e9, 0.05
_OWN_OUTPUT = re.compile(r"cluster|distance|(membership|typicality)_\d+")
_MIN_COUNTER_ROWS, _MIN_SHUFFLED_COUNTER_ROWS, _MIN_SERIAL_ROWS = 10, 30, 100

ID, NAME, EMPTY, CONSTANT = "ids", "names", "empty", "constant"
FREE_TEXT, DATE, RESULT, IGNORED = "free text", "dates", "earlier results", "as asked"
MANY = f"more than {MAX_AUTOMATIC_CATEGORIES} categories"
ANNOTATION, SPARSE = "no part of the profiles", "nearly empty"
_OVERRIDES = dict.fromkeys([ID, DATE, RESULT, ANNOTATION, SPARSE], "--columns") | dict.fromkeys(
    [NAME, FREE_TEXT, MANY], "--categorical"
)


class Roles(NamedTuple):
    """``carried`` maps a reason to the columns that it keeps out of the clustering."""

    used: list[str]
    carried: dict[str, list[str]]

    @property
    def labels(self) -> list[str]:
        """The columns that say which row is which."""
        names = [*self.carried.get(ID, []), *self.carried.get(NAME, [])]
        return [name for name in names if _CONTACT_WORDS.isdisjoint(_words(name))][:2] or names[:1]

    def lines(self) -> list[str]:
        return [
            f"Not clustered ({reason}): {listed(names)}."
            + (f" Override with {_OVERRIDES[reason]}." if reason in _OVERRIDES else "")
            for reason, names in self.carried.items()
            if names
        ]

    def without(self, names: Iterable[str], reason: str) -> "Roles":
        dropped = dict.fromkeys(names)
        more = {reason: list(dict.fromkeys(self.carried.get(reason, [])) | dropped)}
        return Roles([name for name in self.used if name not in dropped], self.carried | more)

    def with_constants(
        self, table: Table, low: float = -math.inf, high: float = math.inf
    ) -> "Roles":
        """The constant numbers from ``low`` to ``high`` are used after all."""
        constants = {
            name: column_of(table.values, name).max() for name in self.carried.get(CONSTANT, [])
        }
        back = {name for name, x in constants.items() if isinstance(x, float) and low <= x <= high}
        carried = self.carried | {CONSTANT: [name for name in constants if name not in back]}
        used = {*self.used, *back}
        return Roles([name for name in table.values.columns if name in used], carried)

    def checked(self, table: Table) -> "Roles":
        if not self.used:
            reasons = [f"{why}: {listed(names, 3)}" for why, names in self.carried.items() if names]
            raise ValueError(
                f"{table.name} has no column to cluster ({'; '.join(reasons)}). "
                "Name the ones to use with --columns."
            )
        return self


def find_all(table: Table, given: Iterable[str]) -> list[str]:
    """The columns that ``given`` names. An entry is a name, or several joined by commas."""
    whole = {fold(name) for name in table.values.columns}
    parts = ([entry] if fold(entry) in whole else entry.split(",") for entry in given)
    return list(dict.fromkeys(table.find(name) for part in parts for name in part if name.strip()))


def assign_roles(table: Table, options: Options, ratings: bool = False) -> Roles:
    """Follow the options, and judge the columns that they leave open by name and content."""
    ids, ignored, chosen, categorical = (
        set(find_all(table, names))
        for names in (options.id, options.ignore, options.columns, options.categorical)
    )
    if both := sorted((chosen | categorical) & (ids | ignored)):
        raise ValueError(
            f"The column {both[0]!r} is both asked for (--columns, --categorical) and left out "
            "(--id, --ignore). Choose one."
        )
    rerun = {"cluster", "distance", "membership_1"} <= set(table.values.columns)
    judge = _judge_ratings if ratings else _judge
    used: list[str] = []
    carried: dict[str, list[str]] = defaultdict(list)
    for position, name in enumerate(table.values.columns):
        asked = name in chosen or name in categorical
        if name in ids:
            reason: str | None = ID
        elif name in ignored:
            reason = IGNORED
        elif rerun and not asked and _OWN_OUTPUT.fullmatch(name):
            reason = RESULT
        else:
            reason = judge(name, column_of(table.values, name), position, asked)
            if chosen and not asked and reason not in (ID, NAME):
                reason = IGNORED
        (carried[reason] if reason else used).append(name)
    return Roles(used, dict(carried))


def is_category(name: str, series: pl.Series) -> bool:
    """Whether a clustered column is text, or a few whole numbers under a name like "store code"."""
    return series.dtype == pl.String or (
        _words(name)[-1] in _CODE_WORDS
        and series.dtype.is_numeric()
        and series.n_unique() <= MAX_AUTOMATIC_CATEGORIES
        and not (known_numbers(series) % 1).any()
    )


def annotations(values: pl.DataFrame) -> list[str]:
    """Numbers beside a profile's own, such as a gene's length or p-value.

    They are named like a statistic, or else unlike the numbered columns in both name and range.
    """
    names = values.columns
    found = [name for name in names if _STATISTIC.search(" ".join(_words(name)))]
    if len(found) > len(names) / 2:
        found = []
    numbered = {name for name in names if re.search(r"\d", name)}.difference(found)
    if len(numbered) <= len(names) / 2 or len(numbered) == len(names):
        return found
    ranges = {n: np.percentile(known_numbers(values[n]), [1, 50, 99]) for n in names}
    lows, _, highs = np.transpose([ranges[name] for name in numbered])
    low, high = lows.min(), highs.max()
    for name, (first, middle, last) in ranges.items():
        is_unlike = not low <= middle <= high or last - first > _WIDER * (high - low)
        if is_unlike and name not in numbered and name not in found:
            found.append(name)
    return found


def _judge(name: str, series: pl.Series, position: int, asked: bool) -> str | None:
    """Why the column is no feature, if it is none."""
    if series.null_count() == len(series):
        return EMPTY
    if asked:
        return None
    if series.min() == series.max():
        return CONSTANT
    if series.count() < _FEW_VALUES * len(series):
        return SPARSE
    if series.dtype.is_temporal():
        return DATE
    if series.dtype == pl.String:
        series = series.drop_nulls()
        return ID if _is_named_id(name, series) else _judge_text(name, series, position)
    # The first few values settle most columns without a look at the rest.
    if (known_numbers(series[:100]) % 1).any() or ((numbers := known_numbers(series)) % 1).any():
        return None
    is_serial = position == 0 and _is_serial(numbers)
    if is_serial or _is_named_id(name, series) or _counts_rows(numbers) or _are_digits(numbers):
        return ID
    return MANY if _words(name)[-1] in _CODE_WORDS and not is_category(name, series) else None


def _judge_ratings(name: str, series: pl.Series, position: int, asked: bool) -> str | None:
    if series.null_count() == len(series):
        return EMPTY
    return ID if not asked and _is_named_id(name, series) else None


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|#", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))) or [""]


def _is_named_id(name: str, series: pl.Series) -> bool:
    words = _words(name)
    if words[-1] in _ID_WORDS or words[0] == "id" or " ".join(words).endswith(_ID_ENDINGS):
        return True
    is_likely = re.sub(r"(?<=...)(id|no|nr|num|number|key)$", "", words[-1]) in _LIKELY_ID_WORDS
    return is_likely and series.n_unique() >= 0.9 * series.count()


def _judge_text(name: str, series: pl.Series, position: int) -> str | None:
    words, n_distinct = _words(name), series.n_unique()
    is_unique = n_distinct > max(len(series) / 2, 2)
    # "store name" may be a category, but a person's name is none even if it repeats.
    if words[-1] in _NAME_WORDS and (is_unique or words[0] in {*_NAME_WORDS, "first", "last"}):
        return NAME
    if words[-1] in _TEXT_WORDS:
        return FREE_TEXT
    if is_unique:
        return ID if position == 0 else FREE_TEXT
    return MANY if n_distinct > MAX_AUTOMATIC_CATEGORIES else None


def _are_digits(values: np.ndarray) -> bool:
    """Whether whole numbers are long, of one length and rarely equal, as cards' and phones' are."""
    if len(values) < _MIN_SHUFFLED_COUNTER_ROWS or (least := values.min()) < _LONG_NUMBER:
        return False
    is_one_length = int(math.log10(least)) == int(math.log10(values.max()))
    # Amounts this large are rounded, and a float of over 15 digits is whole whatever it measures.
    is_exact = least < 1e15 and np.mean(values % 100 == 0) < 0.5
    return bool(is_one_length and is_exact and len(np.unique(values)) >= 0.9 * len(values))


def _is_serial(values: np.ndarray) -> bool:
    """Whether whole numbers rise row by row like ids, some of whose rows have been deleted.

    A sorted measure has ties, or else longer steps in its tails and between its groups.
    """
    if len(values) < _MIN_SERIAL_ROWS or (steps := np.diff(values)).min() <= 0:
        return False
    return bool(steps.max() < (math.log(len(values)) + 3) * steps.mean())


def _counts_rows(values: np.ndarray) -> bool:
    """Whether whole numbers go up in steps of one, or would if they were sorted and complete."""
    n_rows, extent = len(values), np.ptp(values)
    if not n_rows - 1 <= extent < 1.5 * n_rows or len(np.unique(values)) < n_rows:
        return False
    in_order = (np.diff(values) == 1).all()
    return n_rows >= (_MIN_COUNTER_ROWS if in_order else _MIN_SHUFFLED_COUNTER_ROWS)
