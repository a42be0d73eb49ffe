"""Times as people write them: 0h, 15 min, Day8, T30, or a bare number under "minute"."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

_SPELLINGS = {
    "s": "s sec secs second seconds",
    "min": "m min mins minute minutes mn mpi",
    "h": "h hr hrs hour hours hpi hpf hpt hpa hps zt ct",
    "days": "d day days dpi dpf dpt dpa dpc dap das div e p",
    "weeks": "w wk wks week weeks wpi",
    "months": "mo mos month months",
    "years": "y yr yrs year years",
    "": "t tp time timepoint",
}
_UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
_SECONDS = {"s": 1, "min": 60, "h": 3600, "days": 86_400, "weeks": 604_800}
_SECONDS |= {"months": 2_629_800, "years": 31_557_600}
_STARTS = {"baseline", "base", "pre", "before", "start", "control", "ctrl", "ctl", "untreated"}
# A hyphen after a word joins it to the number, unless a space sets it apart as a sign.
_TIME = re.compile(r"(?:([a-z]+)(?:[ _.=]+|-)?)?([-+]?\d+(?:[.,]\d+)?)[ _.-]*([a-z]*)\.?")
_CLOCK = re.compile(r"(\d{1,4})[:h](\d\d)(?:min|m|:00)?")


class Times(NamedTuple):
    """``unit`` is empty if nothing told it."""

    values: list[float]
    unit: str

    @property
    def title(self) -> str:
        return f"Time ({self.unit})" if self.unit else "Time"


def unit_in(name: str) -> str | None:
    """The unit in a name such as "Time (min)". It is "" for plain time, and None for no time."""
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    # Among other words a letter could stand for anything, as the H of pH does.
    is_letter = words in (["t"], ["h"], ["d"])
    if not (is_letter or any(len(word) > 1 and word in _UNITS for word in words)):
        return None
    return next((_UNITS[word] for word in words if _UNITS.get(word)), "")


def read_times(cells: Sequence[str], usual_unit: str = "") -> Times | None:
    """The cells on one axis, or None if one of them is no time.

    A word such as "baseline" is time 0, where no other cell is.
    """
    texts = [cell.strip().lower().replace("\N{MINUS SIGN}", "-") for cell in cells]
    parsed = {text: _parse(text) for text in texts if text not in _STARTS}
    known = {text: time for text, time in parsed.items() if time}
    # Embryonic and postnatal days count from different starts.
    if not known or len(known) < len(parsed) or {"e", "p"} <= {text[0] for text in known}:
        return None
    if starts := _STARTS.intersection(texts):
        if len(starts) > 1 or min(number for number, _ in known.values()) <= 0:
            return None
        known[starts.pop()] = 0, ""
    units = {unit for _, unit in known.values() if unit}
    if "min" in units and not units & {"s", "h"} and units & {"weeks", "years"}:
        # Between weeks and years, "6m" is months.
        known = {t: (n, "months" if t.endswith("m") else u) for t, (n, u) in known.items()}
        units = {unit for _, unit in known.values() if unit}
    if len(units) > 1 and not usual_unit and any(n and not u for n, u in known.values()):
        return None
    bare = usual_unit or min(units, default="")
    # The unit of the latest time keeps the axis' numbers small.
    seconds = {text: n * _SECONDS.get(unit or bare, 1) for text, (n, unit) in known.items()}
    unit = known[max(seconds, key=seconds.__getitem__)][1] or bare
    return Times([seconds[text] / _SECONDS.get(unit, 1) for text in texts], unit)


def times_in_names(names: Sequence[str]) -> Times | None:
    """The times of columns named like 0h and 6h, or like cdc28_0.bam and cdc28_10.bam.

    Bare numbers within longer names must start at 0, since sample_17 is no time.
    """
    for cells in (names, _differing_parts(names)):
        times = read_times(cells)
        if times and len(set(times.values)) == len(names):
            is_marked = cells is names or any(map(str.isalpha, "".join(cells)))
            return times if is_marked or min(times.values) == 0 else None
    return None


def _parse(text: str) -> tuple[float, str] | None:
    if clock := _CLOCK.fullmatch(text):
        return int(clock[1]) + int(clock[2]) / 60, "h"
    if not (found := _TIME.fullmatch(text)):
        return None
    before, number, after = found.groups("")
    # R puts an X before a column name that starts with a digit.
    words = [word for word in (after, before) if word not in ("", "x")]
    if any(word not in _UNITS for word in words) or after in ("e", "p") or before in ("s", "m"):
        return None
    return float(number.replace(",", ".")), next((_UNITS[w] for w in words if _UNITS[w]), "")


def _differing_parts(names: Sequence[str]) -> list[str]:
    """The names without the words at either end that they all share, unless those are units."""
    words = [re.split(r"[_/\\ ]|(?<=\w)-|\.(?!\d)", name) for name in names]
    for _ in range(2):
        places = zip(*words, strict=False)
        shared = len(list(takewhile(lambda place: len(set(place)) == 1, places)))
        shared -= bool(shared and _UNITS.get(words[0][shared - 1].lower()))
        words = [parts[shared:][::-1] for parts in words]
    return [" ".join(parts) for parts in words]
