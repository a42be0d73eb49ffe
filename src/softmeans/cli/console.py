"""Printing. Text that came from a user's file stays text: no markup, no control characters."""

import re
import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

_LINE_BREAKS = re.compile(r"[\t\n\r\u2028\u2029]+")
# Terminal controls, the marks that reorder text, and the undecodable bytes of a file name.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(value: object, stream: TextIO | None = None) -> str:
    """``value`` as one line. Controls, and whatever ``stream`` cannot encode, are spelled out."""
    line = _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], _LINE_BREAKS.sub(" ", str(value)))
    encoding = (stream or sys.stdout).encoding or "utf-8"
    return line.encode(encoding, "backslashreplace").decode(encoding)


def say(text: object = "") -> None:
    """Print one line of a summary on standard output."""
    print(printable(text), flush=True)


def note(text: object) -> None:
    """Print one line on standard error."""
    print(printable(text, sys.stderr), file=sys.stderr, flush=True)


def show_table(
    header: Sequence[object], rows: Iterable[Sequence[object]], title: str | None = None
) -> None:
    """Print a table on standard output. Floats get four significant digits; ``None`` is blank."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, name in enumerate(header):
        words = any(re.search(r"[^\W\d_]{2}", _cell(row[position])) for row in rows)
        table.add_column(
            Text(printable(name)), justify="left" if words else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable(_cell(value))) for value in row))
    # Only a terminal has a width to fit; a file or a pipe gets one line for each row.
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as captured:
        console.print(table)
    if title:
        say(title)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()), flush=True)


def _cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:.4g}"
    return str(value)
