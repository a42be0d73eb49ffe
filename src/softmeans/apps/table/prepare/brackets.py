"""Answers that are brackets of one amount: "under 18", "18-29", "$30,001 to $60,000", "65+"."""

import math
import re
from itertools import pairwise

from softmeans.io.tables import fold
from softmeans.io.tables.cells.private import is_private

_NUMBER = re.compile(r"(\d+(?:\.\d+)?)(k\b)?")
_THOUSANDS = re.compile(r"(?<=\d)[,. ](?=\d{3}(?!\d))")
_BELOW = re.compile(r"[<≤]|\b(less|under|below|up to|fewer|younger|bis|unter)\b")
_ABOVE = re.compile(r"[>≥+]|\b(more|over|above|older|up|plus|über|ab)\b")
_BETWEEN = re.compile(r"[-~\u2013\u2014]|\b(to|and|bis)\b|^[(\[].*,")
_JOINTS = re.compile(r"\b(to|and|or|than|between|from|old)\b")


def bracket_ranks(answers: list[str]) -> dict[str, float] | None:
    """Their ranks from 1, if they are in one unit and none overlaps another."""
    spans, units = {}, set()
    for answer in answers:
        text = _THOUSANDS.sub("", fold(answer)).replace("_", " ")
        if not (span := _span(text)) or is_private(answer):
            return None
        spans[answer] = span
        for pattern in (_NUMBER, _BELOW, _ABOVE, _JOINTS):
            text = pattern.sub(" ", text)
        units |= {word.removesuffix("s") for word in re.findall(r"[^\W\d]+", text)}
    ordered = sorted(spans, key=spans.__getitem__)
    are_apart = all(spans[a][1] <= spans[b][0] for a, b in pairwise(ordered))
    # Single numbers alone, as in "store 1" and "store 2", are labels.
    has_ranges = any(low < high for low, high in spans.values())
    if len(answers) > 2 and len(units) < 2 and are_apart and has_ranges:
        return {answer: rank for rank, answer in enumerate(ordered, 1)}
    return None


def _span(text: str) -> tuple[float, float] | None:
    found = _NUMBER.findall(text)
    numbers = [float(digits) * (1000 if k else 1) for digits, k in found]
    if len(numbers) == 1:
        if _BELOW.search(text):
            return -math.inf, numbers[0]
        return numbers[0], math.inf if _ABOVE.search(text) else numbers[0]
    if len(numbers) != 2 or not _BETWEEN.search(text):
        return None
    low, high = numbers
    # In 30-60k, the k holds for both.
    low *= 1000 if found[1][1] and not found[0][1] and 1000 * low < high else 1
    return (low, high) if low < high else None
