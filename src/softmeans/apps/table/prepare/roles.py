"""Which of a table's columns are clustered, and why the others are only carried along."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import polars as pl

from softmeans.apps.table.options import Options
from softmeans.apps.table.prepare import identity
from softmeans.apps.table.prepare.answers import Ticks, tick_boxes
from softmeans.apps.table.prepare.base import whole_numbers
from softmeans.apps.table.prepare.surveys import STRATA, TOOL, WEIGHTS, survey_columns
from softmeans.io.tables import Note, Table
from softmeans.io.tables.notes import listed, quoted

MAX_AUTOMATIC_CATEGORIES = 50

# A column's name is judged by its last word, so that "name of the plan" is no name.
_NAME_WORDS = {"name", "surname", "firstname", "lastname", "nom", "nombre", "姓名", "名称"}
_TEXT_WORDS = {"comment", "comments", "note", "notes", "remark", "remarks", "description", "备注"}
_CODE_WORDS = {"code", "type", "category"}
_CODE_NAMES = {"region", "district", "country", "channel"}
_OWN_OUTPUT = re.compile(r"cluster(_name)?|distance|(membership|typicality|posterior)_\d+")
_FEW_VALUES = 0.05

ID, NAME, EMPTY, CONSTANT = "ids", "names", "empty", "constant"
FREE_TEXT, DATE, RESULT, IGNORED = "free text", "dates", "earlier results", "as asked"
MANY = f"more than {MAX_AUTOMATIC_CATEGORIES} categories"
ANNOTATION, SPARSE, ROW_WEIGHTS = "no part of the profiles", "nearly empty", "the rows' weights"
REPEAT, OCCASION = "repeats of other columns", "when the rows were collected"
# Columns that are carried for these reasons still describe the clusters.
DESCRIBED = IGNORED, SPARSE, ANNOTATION, REPEAT, OCCASION
_OVERRIDES = {
    **dict.fromkeys([ID, DATE, RESULT, STRATA, TOOL, *DESCRIBED[1:]], "Override with --columns."),
    **dict.fromkeys([NAME, FREE_TEXT, MANY], "Override with --categorical."),
    WEIGHTS: "To weight the rows by one, use --weights.",
}


@dataclass(frozen=True)
class Roles:
    """``carried`` maps a reason to the columns that it keeps out of the clustering.

    No value of the ``private`` columns may be shown. The ``unaveraged`` ones are ids, dates or
    free text, whatever else they are carried for. ``shown_ids`` were named as ids by the user,
    ``asked`` as columns to cluster, ``categorical`` as categories, and ``weights`` as the weights
    of the rows. ``originals`` gives the column that each repeat repeats.
    """

    used: list[str]
    carried: dict[str, list[str]]
    private: set[str]
    unaveraged: set[str]
    shown_ids: list[str]
    asked: set[str]
    categorical: set[str]
    ticks: dict[str, Ticks]
    weights: str | None
    originals: dict[str, str] = field(default_factory=dict)

    @property
    def labels(self) -> list[str]:
        """The columns that say which row is which, and may be shown."""
        names = [*self.shown_ids, *self.carried.get(ID, []), *self.carried.get(NAME, [])]
        return [name for name in dict.fromkeys(names) if name not in self.private][:2]

    @property
    def reasons(self) -> dict[str, str]:
        return {name: reason for reason, names in self.carried.items() for name in names}

    def notes(self) -> list[Note]:
        repeats = [f"{name} (of {original})" for name, original in self.originals.items()]
        notes = [
            Note(f"Not clustered ({reason}): $items. {_OVERRIDES.get(reason, '')}".strip(), names)
            for reason, names in (self.carried | {REPEAT: repeats}).items()
            if names
        ]
        if private := [name for name in self.reasons if name in self.private]:
            notes.append(Note("Kept out of the report as private: $items. See --id.", private))
        return notes

    def without(self, names: Iterable[str], reason: str) -> "Roles":
        dropped = dict.fromkeys(names)
        more = {reason: list(dict.fromkeys(self.carried.get(reason, [])) | dropped)}
        used = [name for name in self.used if name not in dropped]
        unaveraged = self.unaveraged | (set() if reason in DESCRIBED else set(dropped))
        return replace(self, used=used, carried=self.carried | more, unaveraged=unaveraged)

    def with_constants(
        self, table: Table, low: float = -math.inf, high: float = math.inf
    ) -> "Roles":
        """The constant numbers from ``low`` to ``high`` are used after all."""
        constants = {name: table.column(name).max() for name in self.carried.get(CONSTANT, [])}
        back = {name for name, x in constants.items() if isinstance(x, float) and low <= x <= high}
        carried = self.carried | {CONSTANT: [name for name in constants if name not in back]}
        used = {*self.used, *back}
        return replace(self, used=[n for n in table.values.columns if n in used], carried=carried)

    def checked(self, table: Table) -> "Roles":
        if not self.used:
            reasons = [f"{why}: {listed(names, 3)}" for why, names in self.carried.items() if names]
            raise ValueError(
                f"{table.name} has no column to cluster ({'; '.join(reasons)}). "
                "Name the ones to use with --columns."
            )
        table.certain(self.used)
        return self


def assign_roles(table: Table, options: Options, n_rows: int, ratings: bool = False) -> Roles:
    """Follow the options, and judge the columns that they leave open.

    The table may be a sample of ``n_rows``. Its cells may be several ``ratings`` each.
    """
    ids, ignored, chosen, categorical = (
        table.names.select(entries)
        for entries in (options.id, options.ignore, options.columns, options.categorical)
    )
    weights = options.weights and table.names.find(options.weights)
    # A pattern or a range only narrows the choice, so it may well span an id or an ignored column.
    asked = {name for name, in_full in chosen.items() if in_full} | categorical.keys()
    left_out = {name for name, in_full in (ids | ignored).items() if in_full} | {weights}
    if both := sorted(name for name in asked & left_out if (chosen | categorical)[name]):
        raise ValueError(
            f"The column {quoted(both[0])} is both asked for (--columns, --categorical) and left "
            "out (--id, --ignore, --weights). Choose one."
        )
    asked -= left_out
    judge = _Judge(table, n_rows, options.profiles, ratings, set(categorical))
    given = dict.fromkeys(ignored.keys() - asked, IGNORED) | dict.fromkeys(ids.keys() - asked, ID)
    given |= {weights: ROW_WEIGHTS} if weights else {}
    used: list[str] = []
    private, unaveraged = set(), {*ids, *table.doubts}
    carried: dict[str, list[str]] = defaultdict(list)
    for name in table.values.columns:
        if name not in ids and judge.is_private(name, name in asked):
            private.add(name)
        found = ID if name in private else judge.reason(name, name in asked)
        is_passed_over = chosen and name not in chosen and name not in asked
        reason = given.get(name, IGNORED if is_passed_over and found not in (ID, NAME) else found)
        (carried[reason] if reason else used).append(name)
        is_sparse_text = found == SPARSE and table.schema.columns[name].kind != "numbers"
        if found not in (None, CONSTANT, SPARSE, WEIGHTS) or is_sparse_text:
            unaveraged.add(name)
    shown = [name for name in ids if name not in asked]
    named = shown, asked, set(categorical)
    return Roles(used, dict(carried), private, unaveraged, *named, judge.ticks, weights)


def is_category(table: Table, name: str) -> bool:
    """Whether a column is text, or a few whole numbers under a name like "store code"."""
    series = table.column(name)
    if series.dtype == pl.String:
        return True
    return (
        _is_named_code(table, name)
        and 2 < series.drop_nulls().n_unique() <= MAX_AUTOMATIC_CATEGORIES
    )


def _is_named_code(table: Table, name: str) -> bool:
    words = identity.words_of(name)
    return (
        (words in _CODE_NAMES or words.rpartition(" ")[2] in _CODE_WORDS)
        and not {"per", "by"}.intersection(words.split())
        and name not in table.declared.amounts
        and whole_numbers(table.column(name)) is not None
    )


class _Judge:
    """Says why a column is no feature, if it is none."""

    def __init__(
        self, table: Table, n_rows: int, profiles: bool, ratings: bool, categorical: set[str]
    ) -> None:
        self._table, self._n_rows, self._profiles, self._ratings = table, n_rows, profiles, ratings
        names = table.values.columns
        self._first = names[0]
        self._known = {} if profiles else survey_columns(table)
        if {"cluster", "distance", "membership_1"} <= set(names):
            self._known |= dict.fromkeys(filter(_OWN_OUTPUT.fullmatch, names), RESULT)
        ticks = {} if profiles or ratings else tick_boxes(table)
        self.ticks = {name: found for name, found in ticks.items() if name not in categorical}

    def is_private(self, name: str, asked: bool) -> bool:
        """Amounts may look like digits, so the user can overrule this for them, but not text."""
        series = self._table.column(name)
        if (asked and series.dtype != pl.String) or name in self._table.declared.vectors:
            return False
        if self._ratings and name != self._first:
            return identity.is_named_contact(name, series) or series.str.contains("@").any()
        # A gene's id is letters and many digits, as an account's may be.
        holds_contacts = identity.holds_contacts(name, series, not (self._profiles or asked))
        if holds_contacts and asked:
            raise ValueError(
                f"The column {quoted(name)} seems to hold e-mail addresses, or card, account or "
                "phone numbers. As categories they would be in the report and the model. Leave it "
                "out, or give its values short names."
            )
        return holds_contacts or (not asked and identity.is_named_contact(name, series))

    def reason(self, name: str, asked: bool) -> str | None:
        series = self._table.column(name)
        if not series.count():
            return EMPTY
        if asked:
            return None
        if self._ratings:
            return ID if identity.is_named_id(name, series) else None
        if name in self._known:
            return self._known[name]
        if name in self.ticks:
            return None
        if series.min() == series.max():
            return CONSTANT
        if series.dtype.is_temporal():
            return DATE
        reason = self._for_text(name) if series.dtype == pl.String else self._for_numbers(name)
        return SPARSE if series.count() < _FEW_VALUES * len(series) and reason != ID else reason

    def _for_numbers(self, name: str) -> str | None:
        table, series = self._table, self._table.column(name)
        if name in table.declared.index:
            return ID
        if name in table.declared.vectors or (numbers := whole_numbers(series)) is None:
            return None
        n_rows = round(self._n_rows * len(numbers) / len(series))
        if identity.is_named_id(name, series) or identity.numbers_rows(
            numbers, n_rows, name == self._first
        ):
            return ID
        is_many = _is_named_code(table, name) and series.n_unique() > MAX_AUTOMATIC_CATEGORIES
        return MANY if is_many else None

    def _for_text(self, name: str) -> str | None:
        series, words = (
            self._table.column(name).drop_nulls(),
            identity.words_of(name).split() or [""],
        )
        if name in self._table.declared.index or identity.is_named_id(name, series):
            return ID
        n_distinct = series.n_unique()
        is_unique = n_distinct > max(len(series) / 2, 2)
        # "store name" may be a category, but a person's name is none even if it repeats.
        if words[-1] in _NAME_WORDS and (is_unique or words[0] in {*_NAME_WORDS, "first", "last"}):
            return NAME
        if words[-1] in _TEXT_WORDS:
            return FREE_TEXT
        if is_unique:
            return ID if name == self._first else NAME if _are_names(series) else FREE_TEXT
        return MANY if n_distinct > MAX_AUTOMATIC_CATEGORIES else None


def _are_names(series: pl.Series) -> bool:
    """Whether cells are nearly all a few words with a capital, as those of places and firms are."""
    are_titles = series.head(200).str.contains(r"^\p{Lu}[^\d ]*( [^\d ]+){0,2}$")
    return are_titles.sum() > 0.9 * len(are_titles) and series.n_unique() > 0.95 * len(series)
