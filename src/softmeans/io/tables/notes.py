"""What was decided about a table, as values that add up over batches and are worded at the end."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from string import Template

from softmeans._charts.names import shortened
from softmeans.io.tables.cells.private import masked
from softmeans.io.tables.cells.words import tidy

_ITEMS_SHOWN, _ROWS_SHOWN, _COLUMNS_NOTED = 8, 4, 6


@dataclass(frozen=True)
class Note:
    """``text`` has places for the other fields: $column, $example, $items and $count.

    $name is the column without quotes, and $s the plural ending for ``count``. With $rows,
    ``items`` are the numbers of the first few of ``count`` rows. $tally lists all the columns with
    this note, each with its count. A note that ``warns`` says that new rows may have been misread.
    """

    text: str
    items: Sequence[object] = ()
    count: int = 0
    column: str = ""
    example: object = ""
    warns: bool = False

    def __str__(self) -> str:
        plural = "s" * (self.count != 1)
        return Template(self.text).safe_substitute(
            column=quoted(self.column),
            name=shortened(self.column),
            example=quoted(self.example),
            items=listed(self.items),
            count=f"{self.count:,}",
            s=plural,
            rows=f"row{plural} {listed(self.items, _ROWS_SHOWN, self.count)}",
        )


def on_rows(
    text: str, rows: Sequence[int], column: str = "", example: object = "", warns: bool = False
) -> Note:
    return Note(text, tuple(rows[:_ROWS_SHOWN]), len(rows), column, example, warns)


def worded(notes: Iterable[Note]) -> list[str]:
    """A line for each note. Those of the same text and column, from several batches, are one."""
    by_text: dict[str, dict[str, Note]] = {}
    for note in notes:
        by_column = by_text.setdefault(note.text, {})
        if first := by_column.get(note.column):
            items = tuple(dict.fromkeys([*first.items, *note.items]))
            note = replace(first, items=items, count=first.count + note.count)
        by_column[note.column] = note
    lines: list[str] = []
    for text, by_column in by_text.items():
        if "$tally" in text:
            tally = [f"{shortened(name, 40)} ({note.count:,})" for name, note in by_column.items()]
            by_column = {"": Note(text.replace("$tally", "$items"), tally)}
        lines += map(str, list(by_column.values())[:_COLUMNS_NOTED])
        if len(by_column) > _COLUMNS_NOTED:
            lines.append(f"The like holds for {len(by_column) - _COLUMNS_NOTED:,} more columns.")
    return lines


def quoted(text: object) -> str:
    """A user's text, short enough for a one-line message, and with nothing private in it."""
    return f"'{shortened(masked(tidy(str(text)[:200])), 40)}'"


def listed(items: Sequence[object], most: int = _ITEMS_SHOWN, total: int = 0) -> str:
    """The first items, of ``total`` if they are not all there, for a line that stays short."""
    shown, more = ", ".join(map(shortened, items[:most])), (total or len(items)) - most
    return f"{shown} and {more:,} more" if more > 0 else shown


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
