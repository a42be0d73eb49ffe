"""The columns that a user means: by name, by a pattern such as q*, or by a range such as A1:O5."""

import difflib
import re
from collections import Counter
from collections.abc import Iterable
from itertools import count

from softmeans.io.tables.cells.words import fold
from softmeans.io.tables.notes import listed, quoted


class Names:
    """The names of the columns of the table ``source``. Case, spaces and _ do not matter."""

    def __init__(self, names: list[str], source: str) -> None:
        self._names, self._source = names, source
        self._known = {_key(name): name for name in reversed(names)} | {n: n for n in names}

    def get(self, name: str) -> str | None:
        return self._known.get(name) or self._known.get(_key(name))

    def find(self, name: str) -> str:
        if found := self.get(name):
            return found
        close = difflib.get_close_matches(fold(name), self._known, 1)
        names = listed([quoted(column) for column in self._names], 12)
        hint = f"Did you mean {quoted(self._known[close[0]])}?" if close else f"It has {names}."
        raise ValueError(f"There is no column {quoted(name)} in {self._source}. {hint}")

    def select(self, entries: Iterable[str]) -> dict[str, bool]:
        """The columns that ``entries`` mean, and for each whether it was named in full.

        An entry is a name, a pattern or a range, or several of them joined by commas.
        """
        selected: dict[str, bool] = {}
        for entry in entries:
            for part in [entry] if self.get(entry) else filter(str.strip, entry.split(",")):
                if several := None if self.get(part) else self._matching(part) or self._range(part):
                    selected = dict.fromkeys(several, False) | selected
                else:
                    selected[self.find(part)] = True
        return selected

    def _matching(self, pattern: str) -> list[str]:
        # Only the star is special, since names of survey columns hold brackets and question marks.
        regex = re.compile(".*".join(map(re.escape, fold(pattern).split("*"))))
        return [name for name in self._names if regex.fullmatch(fold(name))]

    def _range(self, text: str) -> list[str]:
        for colon in re.finditer(":", text):
            first, last = self.get(text[: colon.start()]), self.get(text[colon.end() :])
            if first and last:
                start, stop = sorted([self._names.index(first), self._names.index(last)])
                return self._names[start : stop + 1]
        return []


def _key(name: str) -> str:
    return fold(name.replace("_", " ")) or name


def numbered(names: list[str]) -> list[str]:
    """``names`` with _2, _3 and so on after repeats."""
    taken, seen = set(names), Counter[str]()
    unique = []
    for name in names:
        seen[name] += 1
        if seen[name] > 1:
            seen[name] = next(n for n in count(seen[name]) if f"{name}_{n}" not in taken)
            name = f"{name}_{seen[name]}"
            taken.add(name)
        unique.append(name)
    return unique
