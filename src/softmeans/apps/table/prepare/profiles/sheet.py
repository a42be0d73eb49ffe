"""The sample sheet: a row for each column of the table, with its time and its condition."""

import re
from collections import Counter
from collections.abc import Sequence
from os import PathLike
from typing import Any, NamedTuple

from softmeans.apps.table.prepare.identity import words_of
from softmeans.apps.table.prepare.profiles.columns import MIN_POINTS
from softmeans.apps.table.prepare.profiles.design import Design
from softmeans.apps.table.prepare.profiles.times import read_times, unit_in
from softmeans.io.tables import Note, fold, read_table
from softmeans.io.tables.notes import listed, quoted

_STAGE = re.compile(r"\b(stage|age|phase)\b")
_CONDITION = re.compile(
    r"condition|treat|genotype|strain|group|drug|dose|tissue|cell|line\b|diet|infect|stimul|disease"
    r"|temperature|concentration|medium|species"
)
# These tell replicates apart, or say how a sample was handled.
_BOOKKEEPING = re.compile(
    r"\b(rep|replicates?|repeat|batch|block|lane|run|flowcell|plate|well|library|file|fastq|date|id"
    r"|instrument|platform|sequencer|operator|kit|layout|strandedness|path|accession|comments?"
    r"|donor|patient|subject|individual|animal|mouse|sex|gender)\b"
)
_REPLICATE_MARK = re.compile(r"(r|rep|replicate|bio|br)?[ _.-]*[\d.,]+", re.IGNORECASE)


class Samples(NamedTuple):
    """The table's ``columns`` that are samples, in its order, and their design."""

    columns: list[str]
    design: Design
    notes: list[Note]


class Sheet:
    """``columns`` are all those of the table ``table_name`` that the sheet may describe."""

    def __init__(self, source: Any, columns: Sequence[str], table_name: str) -> None:
        name = None if isinstance(source, str | PathLike) else "the sample sheet"
        table = read_table(source, text=True, name=name)
        self._name, self._names, self._table_name = table.name, table.names, table_name
        self._cells = {column.name: column.fill_null("").to_list() for column in table.values}
        matches = {name: _matched(cells, columns) for name, cells in self._cells.items()}
        self._key = max(matches, key=lambda name: _quality(matches[name]))
        self._column_of = matches[self._key]
        # For each sample that is used, the sheet's rows about it.
        self._rows: list[list[int]] = []
        if not self._column_of:
            raise ValueError(
                f"No column of {self._name} holds the names of {table_name}'s samples, which are: "
                f"{listed(columns)}. It has the columns {listed([*self._cells])}."
            )

    def samples(
        self,
        needed: Sequence[str],
        allowed: Sequence[str],
        time: str | None,
        conditions: Sequence[str],
    ) -> Samples:
        """The sheet must list the ``needed`` columns. Those not ``allowed`` are left out."""
        self._check(needed)
        rows_of: dict[str, list[int]] = {name: [] for name in allowed}
        for row, sample in enumerate(self._cells[self._key]):
            rows_of.get(self._column_of.get(sample, ""), []).append(row)
        rows_of = {name: rows for name, rows in rows_of.items() if rows}
        # Conditions and stages keep the sheet's order.
        columns = sorted(rows_of, key=rows_of.__getitem__)
        self._rows = [rows_of[name] for name in columns]

        time = self._names.find(time) if time else self._find_time()
        stages = self._of_samples(time)
        times = read_times(stages, unit_in(time) or "")
        crossed = self._crossed(time, times.values if times else stages)
        kinds = self._conditions(conditions, crossed)
        parts = list(map(self._of_samples, kinds))
        joined = [" ".join(part[j] for part in parts) for j in range(len(columns))]
        design = Design.of_samples(times or stages, joined)

        notes = [Note("From the sample sheet, time is $column. Override with --time.", column=time)]
        if kinds:
            notes.append(Note("The condition is $items. Override with --condition.", kinds))
        # Whatever else divides the replicates might be a condition that was not recognised.
        if others := [name for name, cells in crossed.items() if _divides(cells, design.point_of)]:
            notes.append(Note("Averaged over: $items. To keep one apart, use --condition.", others))
        if times is None:
            text = "These are not all times, so they stand evenly, in the sheet's order: $items."
            notes.append(Note(text, list(dict.fromkeys(stages))))
        point_of = dict(zip(columns, design.point_of, strict=True))
        design = Design(design.points, [point_of[name] for name in rows_of], design.axis_title)
        return Samples(list(rows_of), design, notes)

    def _check(self, needed: Sequence[str]) -> None:
        found, problems = set(self._column_of.values()), []
        samples = dict.fromkeys(filter(None, self._cells[self._key]))
        if unknown := [sample for sample in samples if sample not in self._column_of]:
            problems.append(f"{self._table_name} has no column of numbers for {listed(unknown)}")
        if unlisted := [name for name in needed if name not in found]:
            problems.append(f"{self._name} has no row for {listed(unlisted)}")
        if problems:
            hint = " To leave columns out, use --ignore." if unlisted else ""
            raise ValueError(f"The samples do not match: {', and '.join(problems)}.{hint}")

    def _of_samples(self, name: str) -> list[str]:
        """Each sample's cell in this column. One that is listed twice must agree with itself."""
        spelled = _in_one_spelling(self._cells[name])
        cells = [{spelled[row] for row in rows} for rows in self._rows]
        for fault, is_faulty in (("no", lambda own: own == {""}), ("more than one", _is_mixed)):
            pairs = zip(self._rows, cells, strict=True)
            if samples := [self._cells[self._key][r[0]] for r, own in pairs if is_faulty(own)]:
                raise ValueError(
                    f"{self._name} gives {fault} {quoted(name)} for {listed(samples)}."
                )
        return [own.pop() for own in cells]

    def _varied(self) -> dict[str, list[str]]:
        """The columns in which the samples differ."""
        first = {
            name: _in_one_spelling([cells[rows[0]] for rows in self._rows])
            for name, cells in self._cells.items()
        }
        return {name: cells for name, cells in first.items() if _is_mixed(set(cells))}

    def _find_time(self) -> str:
        def evidence(name: str, cells: list[str]) -> tuple[bool, bool]:
            is_named = unit_in(name) is not None or bool(_STAGE.search(words_of(name)))
            cells = list(filter(None, cells))
            is_marked = is_named or any(re.search(r"[^\W\d]", cell) for cell in cells)
            return is_named, is_marked and read_times(cells) is not None

        varied = self._varied()
        scores = {
            n: evidence(n, c) for n, c in varied.items() if not _BOOKKEEPING.search(words_of(n))
        }
        best = max(scores.values(), default=(False, False))
        likely = [name for name, score in scores.items() if score == best and any(best)]
        # An experiment without times has its tissues or doses along the axis.
        kinds = [name for name in scores if _CONDITION.search(words_of(name))]
        likely = likely or [name for name in kinds if len(set(varied[name])) >= MIN_POINTS]
        if len({_grouping(varied[name]) for name in likely}) == 1:
            return likely[0]
        doubt = f"could be any of {listed(likely)}" if likely else "is not to be found"
        raise ValueError(
            f"In {self._name}, the time {doubt}. Name its column with --time, or that of "
            f"{MIN_POINTS} or more other stages. The columns are: {listed([*self._cells])}."
        )

    def _crossed(self, time: str, times: Sequence[Any]) -> dict[str, list[str]]:
        """The columns whose values each span several times, and share those times with others."""
        return {
            name: cells
            for name, cells in self._varied().items()
            if name not in (time, self._key) and _divides(cells, times) and _divides(times, cells)
        }

    def _conditions(self, given: Sequence[str], crossed: dict[str, list[str]]) -> list[str]:
        """Those of the ``crossed`` columns that do not merely tell replicates apart."""
        if [fold(name) for name in given] == ["none"] and not self._names.get("none"):
            return []
        if given:
            return list(self._names.select(given))
        crossed = {n: cells for n, cells in crossed.items() if not _BOOKKEEPING.search(words_of(n))}
        named = [name for name in crossed if _CONDITION.search(words_of(name))]
        worded = [
            n for n, cells in crossed.items() if not all(map(_REPLICATE_MARK.fullmatch, cells))
        ]
        # Of two columns that say the same, the first is enough.
        distinct: dict[tuple[int, ...], str] = {}
        for name in named or worded:
            distinct.setdefault(_grouping(crossed[name]), name)
        if len(distinct) > 1 and not named:
            raise ValueError(
                f"In {self._name}, the condition could be any of {listed(worded)}. Name its "
                "columns with --condition, or give --condition none."
            )
        return list(distinct.values())


def _in_one_spelling(cells: list[str]) -> list[str]:
    """WT and wt are one condition."""
    first: dict[str, str] = {}
    return [first.setdefault(fold(cell), cell) for cell in cells]


def _is_mixed(cells: set[str]) -> bool:
    return len(cells) > 1


def _divides(cells: Sequence[Any], groups: Sequence[Any]) -> bool:
    """Whether the cells differ within any of the groups."""
    return len(set(zip(cells, groups, strict=True))) > len(set(groups))


def _grouping(cells: Sequence[str]) -> tuple[int, ...]:
    """The same for two columns that divide the samples in the same way."""
    return tuple(map(cells.index, cells))


def _quality(column_of: dict[str, str]) -> tuple[int, int]:
    """Whole names count before parts of names, since a column of times matches those too."""
    return sum(_plain(cell) == _plain(name) for cell, name in column_of.items()), len(column_of)


def _matched(cells: Sequence[str], columns: Sequence[str]) -> dict[str, str]:
    """The column that each cell names, if there is no doubt about it.

    It may be spelled as R spells it, or one may be a part of the other, as s1 is of bam/s1.bam.
    """
    column_of = {cell: cell for cell in cells if cell in columns}
    for is_match in (str.__eq__, lambda a, b: a in b or b in a):
        left = {cell: _plain(cell) for cell in cells if cell and cell not in column_of}
        free = {name: _plain(name) for name in set(columns).difference(column_of.values())}
        pairs = [(c, n) for c, a in left.items() for n, b in free.items() if is_match(a, b)]
        of_cell, of_name = Counter(c for c, _ in pairs), Counter(n for _, n in pairs)
        column_of |= {c: n for c, n in pairs if of_cell[c] == of_name[n] == 1}
    return column_of


def _plain(name: str) -> str:
    """Its words between spaces, without the X that R puts before a digit."""
    return " " + " ".join(re.findall(r"[^\W_]+", re.sub(r"^x(?=\d)", "", fold(name)))) + " "
