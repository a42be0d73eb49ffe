"""Users' names, made fit for a label."""

import unicodedata
from typing import Any

_LONGEST_NAME = 28


def names_for(given: Any, count: int, what: str, default: str = "{}") -> list[str]:
    """``count`` short, one-line names. The default ones are numbered from 1."""
    if given is None:
        return [default.format(j + 1) for j in range(count)]
    if len(given) != count:
        raise ValueError(f"{what} has {len(given)} names, but the plot needs {count}.")
    return [one_line(name) for name in given]


def one_line(name: object, longest: int = _LONGEST_NAME) -> str:
    """`shortened`, and without control characters, which XML forbids."""
    text = shortened(name, longest)
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def shortened(text: object, most: int = 60) -> str:
    """Without its middle, since long names and answers often differ only in how they end."""
    whole, end = str(text), most // 3
    return whole if len(whole) <= most else f"{whole[: most - end - 1]}…{whole[len(whole) - end :]}"


def text_width(text: str, size: float) -> float:
    """An estimate on the wide side, since the reader's browser chooses the font."""
    return size * sum(map(_letter_width, text))


def fitted(name: str, width: float, size: float) -> str:
    """``name``, shortened until it is no wider than ``width``."""
    text = one_line(name, int(3 * width / size))
    while len(text) > 3 and text_width(text, size) > width:
        text = one_line(name, len(text) - 1)
    return text


def _letter_width(letter: str) -> float:
    if letter in "mwMW%@…" or unicodedata.east_asian_width(letter) in "WF":
        return 1
    return 0.33 if letter in "fijlrt .,:()-" else 0.72 if letter.isupper() else 0.61
