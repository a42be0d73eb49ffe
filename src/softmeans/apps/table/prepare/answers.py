"""Answers that are more than categories: those on a scale, and tick boxes."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

import polars as pl

from softmeans.apps.table.prepare.base import as_text
from softmeans.apps.table.prepare.brackets import bracket_ranks
from softmeans.io.tables import Table, fold
from softmeans.io.tables.cells.private import is_private
from softmeans.io.tables.cells.words import NO_ANSWER, tidy

_MAX_STEPS, _MAX_OPTIONS, _MAX_COMBINATIONS, _PROBED_ROWS = 25, 50, 20_000, 2_000
_TICKS = {"1", "x", "yes", "y", "true", "t", "checked", "selected", "on", "ja", "oui", "✓", "✔"}

_VERY = "strongly|very|extremely|completely|totally|definitely|highly"
_RATHER = "somewhat|slightly|rather|fairly|quite|partly|mostly|moderately|tend to|a little"
_MIDDLE = "neutral|neither .*"


def _two_sided(no: str, yes: str) -> tuple[str, ...]:
    def degrees(word: str) -> list[str]:
        strong, mild = (f"({how}) ({word})|({word}) ({how})" for how in (_VERY, _RATHER))
        return [strong, word, mild]

    return (*degrees(no), _MIDDLE, *degrees(yes)[::-1])


def _one_sided(word: str) -> tuple[str, ...]:
    degrees = ["not( at all)?", "not (so|very|too)", "slightly|a little", "somewhat"]
    degrees += ["moderately|fairly", "quite"]
    steps = [f"({degree}) {word}( at all)?" for degree in degrees]
    return (*steps, word, f"very {word}", f"(extremely|completely) {word}")


_QUALITIES = {
    "satisfied": "dissatisfied|unsatisfied",
    "agree": "disagree",
    "approve": "disapprove",
    "support|favour|favor": "oppose",
    "favourable|favorable": "unfavourable|unfavorable",
    "positive": "negative",
    "easy": "difficult|hard",
    "likely": "unlikely",
    **{word: f"un{word}" for word in ("important", "happy", "comfortable", "familiar", "helpful")},
    **{word: f"un{word}" for word in ("interested", "concerned", "confident", "useful", "safe")},
    **{word: f"in{word}" for word in ("effective", "accurate")},
}
# Each scale lists the spellings of its steps, from the lowest.
_SCALES = [
    *(_two_sided(no, yes) for yes, no in _QUALITIES.items()),
    *(_one_sided(f"({word})") for word in _QUALITIES),
    (
        *("never", "(almost never|hardly ever|very rarely)", "rarely|seldom", "occasionally"),
        *("sometimes", "about half the time", "often|frequently", "very (often|frequently)"),
        *("usually|most of (the )?time", "almost always", "always|all (of )?the time"),
    ),
    (
        *("never", "yearly|annually|once a year", "less than (monthly|once a month)"),
        *("monthly|once a month", "(a few|several) times a month", "weekly|once a week"),
        *("(a few|several) times a week", "daily|every day|once a day"),
    ),
    (
        *("none( at all)?|not at all", "not much|very little", "a little( bit)?|slightly"),
        *("some|somewhat", "moderately|a moderate amount", "quite a (bit|lot)", "a lot|much|very"),
        "a great deal|very much|extremely",
    ),
    (
        *("terrible|very (poor|bad)", "poor|bad", "below average", "fair|ok|okay|acceptable"),
        *("average|neutral", "above average", "good", "very good", "excellent", "outstanding"),
    ),
    ("none", "very low", "low", "medium|moderate", "high", "very high"),
    (
        "(far|much) too little",
        "too little",
        "(about|just) right",
        "too much",
        "(far|much) too much",
    ),
    (
        *("definitely not?", "probably not?", f"maybe|possibly|might or might not|{_MIDDLE}"),
        *("probably( yes)?", "definitely( yes)?"),
    ),
    (
        *("stimme (überhaupt|gar) nicht zu", "stimme nicht zu", "stimme eher nicht zu"),
        *("teils.teils|weder noch|neutral", "stimme eher zu", "stimme zu", "stimme voll.* zu"),
    ),
    (
        "(非常|完全)不(同意|满意)",
        "(比较)?不太?(同意|满意)",
        "一般|中立",
        "(比较)?(同意|满意)",
        "(非常|完全)(同意|满意)",
    ),
]
_WORDS = set(re.findall(r"\w+", repr(_SCALES)))
_NUMBERED = re.compile(
    r"[(\[]?(\d\d?)([)\].]? *[-=:\u2013]? +\D.*|[-=:.][^\W\d].*)?|\D+ \((\d\d?)\)"
)


def ordered_answers(table: Table, names: list[str]) -> dict[str, dict[str, float]]:
    """For each column of answers on a scale, the rank of each answer from 1.

    Columns on one scale share its ranks, even if nobody gave one of the answers in some of them.
    """
    found: dict[str, dict[str, float]] = {}
    on_scale: dict[int, dict[str, dict[str, int]]] = defaultdict(dict)
    for name in names:
        if (series := table.column(name)).dtype != pl.String:
            continue
        order = table.declared.orders.get(name)
        levels = order or series.drop_nulls().unique().sort().head(_MAX_STEPS + 1).to_list()
        answers = [level for level in levels if not re.match(NO_ANSWER, level)]
        if order and len(answers) > 2:
            found[name] = {answer: rank for rank, answer in enumerate(answers, 1)}
        elif len(answers) > 1 and len(levels) <= _MAX_STEPS:
            if ranks := _numbered(answers) or bracket_ranks(answers):
                found[name] = ranks
            elif match := _scale_of(answers):
                on_scale[match[0]][name] = match[1]
    for columns in on_scale.values():
        words = {word: step for steps in columns.values() for word, step in steps.items()}
        if len(used := sorted(set(words.values()))) > 2:
            ranks = {
                word: used.index(words[word]) + 1 for word in sorted(words, key=words.__getitem__)
            }
            found |= dict.fromkeys(columns, ranks)
    return found


def _scale_of(answers: list[str]) -> tuple[int, dict[str, int]] | None:
    """The first scale that has all the answers, and their steps on it."""
    # Compiling all the patterns takes a while, and most columns share no word with them.
    texts = {answer: fold(answer.replace("_", " ")) for answer in answers}
    if any(_WORDS.isdisjoint(re.findall(r"\w+", t)) and t.isascii() for t in texts.values()):
        return None
    for number, scale in enumerate(_SCALES):
        steps = {}
        for answer, text in texts.items():
            step = next((at for at, words in enumerate(scale) if re.fullmatch(words, text)), None)
            if step is None:
                break
            steps[answer] = step
        else:
            return number, steps
    return None


def _numbered(answers: list[str]) -> dict[str, float] | None:
    """The ranks of answers such as "1 - Not at all", "2" and "Very (3)", if they count up."""
    matches = [_NUMBERED.fullmatch(answer) for answer in answers]
    ranks = {match[0]: int(match[1] or match[3]) for match in matches if match}
    is_run = ranks and max(ranks.values()) - min(ranks.values()) == len(answers) - 1
    if len(set(ranks.values())) < max(len(answers), 4) or not is_run:
        return None
    # Categories are numbered too, as in "1 - North". A scale has bare numbers, or known ends.
    ordered = sorted(ranks, key=ranks.__getitem__)
    ends = [re.sub(r"[\d()\[\].=:\u2013-]", "", ordered[at]).strip() for at in (0, -1)]
    is_scale = (any(ends) and any(map(str.isdigit, answers))) or (all(ends) and _scale_of(ends))
    return {answer: ranks[answer] for answer in ordered} if is_scale else None


class Ticks(NamedTuple):
    """A column is one tick box with one option, or lists several between ``separator``s."""

    separator: str | None
    options: list[str]


def tick_boxes(table: Table) -> dict[str, Ticks]:
    """The columns in which a blank means "not ticked"."""
    found, lone_words = {}, {}
    for name in table.values.columns:
        series = table.column(name)
        if series.dtype.is_temporal() or not series.count():
            continue
        if series.has_nulls() and (only := series.min()) == series.max():
            ticks = Ticks(None, [as_text(only)])
            if fold(ticks.options[0]) in _TICKS:
                found[name] = ticks
            elif series.dtype == pl.String and series.null_count() > len(series) / 10:
                lone_words[name] = ticks
        elif series.dtype == pl.String and (joined := _joined(series.drop_nulls())):
            found[name] = joined
    # Some tools write each option's own words in its column. One such column may be a remark.
    return found | (lone_words if len(lone_words) > 1 else {})


def _joined(cells: pl.Series) -> Ticks | None:
    """Options that come in many combinations, and in no fixed place, as "Leeds, UK" does."""
    probed = cells.head(_PROBED_ROWS)
    for separator in ";|,":
        if probed.str.contains(separator, literal=True).sum() < len(probed) / 10:
            continue
        distinct = cells.unique(maintain_order=True).head(_MAX_COMBINATIONS)
        lists = [list(filter(None, map(tidy, cell.split(separator)))) for cell in distinct]
        counts = Counter(fold(option) for options in lists for option in options)
        first = {fold(options[0]) for options in lists if options}
        later = {fold(option) for options in lists for option in options[1:]}
        # What people typed under "Other" occurs once.
        common = [
            option for option, count in counts.items() if count > 1 and not is_private(option)
        ]
        are_words = not any(re.fullmatch(r"[\d.\s]+", option) for option in common)
        is_usual = sum(counts[option] for option in common) > 0.7 * counts.total()
        if are_words and is_usual and 2 < len(common) <= _MAX_OPTIONS and len(first & later) > 1:
            spelled = {fold(option): option for options in lists[::-1] for option in options}
            return Ticks(separator, [spelled[option] for option in common])
    return None
