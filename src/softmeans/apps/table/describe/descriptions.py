"""What sets a cluster apart: the features that do, and a line of words about them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from softmeans._charts.names import one_line, shortened
from softmeans.apps.table.prepare.base import Feature

_MAX_TRAITS, _LONGEST_NAME = 4, 50
# A category that fewer of a cluster's rows have does not describe it, however rare it is elsewhere.
_MIN_SHARE = 0.15
# In standard deviations.
_MIN_EFFECT, _PLAIN_EFFECT, _LARGE_EFFECT = 0.25, 0.5, 1.5


class Contrast(NamedTuple):
    """How clusters differ. The arrays have a row, or a share of all rows, for each."""

    features: Sequence[Feature]
    effects: np.ndarray
    means: np.ndarray
    shares: np.ndarray

    def standing_out(self, cluster: int) -> list[int]:
        """The positions of a cluster's largest effects, one a column.

        A category counts where it is common, not rare, and not if it only repeats another.
        """
        features, effects, own = self.features, self.effects, self.effects[cluster]
        is_level = [feature.level is not None for feature in features[: len(own)]]
        is_common = self.means[cluster, : len(own)] >= _MIN_SHARE
        strengths = np.where(is_level, own * is_common, np.abs(own))
        # A cluster of most rows makes the average, so it is held against the other rows.
        least = min(_MIN_EFFECT, _PLAIN_EFFECT * (1 - self.shares[cluster]) or _MIN_EFFECT)
        positions: list[int] = []
        columns = set()
        for j in np.argsort(-strengths, kind="stable").tolist():
            if len(positions) == _MAX_TRAITS or not strengths[j] >= least:
                break
            twins = (np.allclose(effects[:, j], effects[:, other]) for other in positions)
            if features[j].column not in columns and not (is_level[j] and any(twins)):
                positions.append(j)
            columns.add(features[j].column)
        return positions

    def description(self, cluster: int, most: int = _MAX_TRAITS) -> str:
        """Such as "High income and spend; channel mostly online"."""
        alike: dict[str, list[str]] = defaultdict(list)
        for j in self.standing_out(cluster)[:most]:
            phrase = _phrase(self.features[j], self.effects[cluster, j], self.means[cluster, j])
            alike[phrase].append(one_line(self.features[j].column, _LONGEST_NAME))
        if not alike:
            return "Close to the average"
        line = "; ".join(phrase.replace("{}", joined(names), 1) for phrase, names in alike.items())
        # A column's name keeps its own case.
        return line if next(iter(alike)).startswith("{}") else line[0].upper() + line[1:]


def joined(words: Sequence[object], last: str = "and") -> str:
    """As a list in prose, or with commas alone if ``last`` is among the words themselves."""
    *others, final = texts = list(map(str, words))
    if not others or any(f" {last} " in text for text in texts):
        return ", ".join(texts)
    return f"{', '.join(others)} {last} {final}"


def _phrase(feature: Feature, effect: float, mean: float) -> str:
    """With {} for the column's name."""
    if feature.level is not None:
        return f"{{}} {_how_often(mean)} {shortened(feature.level, _LONGEST_NAME)}"
    if feature.is_flag:
        value, share = feature.share_of(effect > 0, mean)
        return f"{{}} {_how_often(share)} {value}"
    size = abs(effect)
    degree = "very " if size >= _LARGE_EFFECT else "" if size >= _PLAIN_EFFECT else "rather "
    below, above = ("early", "late") if feature.date else ("low", "high")
    phrase = f"{degree}{above if effect > 0 else below} {{}}"
    return (
        f"{phrase} ({shortened(feature.answer(mean), _LONGEST_NAME)})" if feature.steps else phrase
    )


def _how_often(share: float) -> str:
    return "always" if share > 1 - 1e-9 else "mostly" if share > 0.5 else "often"
