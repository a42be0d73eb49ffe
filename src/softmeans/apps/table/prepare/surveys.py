"""A survey's columns that are no answers: its weights, its strata, and the tool's own records."""

import re

import polars as pl

from softmeans.apps.table.prepare.base import known_numbers, whole_numbers
from softmeans.apps.table.prepare.identity import words_of
from softmeans.io.tables import Table

WEIGHTS, STRATA, TOOL = "survey weights", "strata", "the survey tool's records"

# All are matched to a name's letters alone.
_STRATA = re.compile(r"(sdm)?v?(strat(um|a)?|stra|psu|ssu)(id|var)?|fpc|.*samplingunit")
_WEIGHT_WORD = r"(weight|wght|wgt|wt|gewicht)s?"
_SURE_WEIGHT = re.compile(
    rf"(d|p|an|psp|fnl|sampling|survey|design|rak(ed|ing)|poststrat\w*|pop(ulation)?|hh|household)"
    rf"{_WEIGHT_WORD}|(per|final)(wt|wgt)|wt(mec|int|ss|fa)\w*"
)
_MAYBE_WEIGHT = re.compile(rf".*{_WEIGHT_WORD}|{_WEIGHT_WORD}.*|w|poids|peso|ponder\w*")
_DESIGN = re.compile(r"(inclusion|selection)?prob(ability)?")
# Adults weigh between these, in kilograms or pounds.
_LIGHTEST, _HEAVIEST = 40, 700
# From the exports of Qualtrics, SurveyMonkey, LimeSurvey, KoboToolbox and SoSci Survey.
_TOOLS_OWN = re.compile(
    r"durationinseconds|recordeddate|responseid|location(latitude|longitude|accuracy)|ipaddress"
    r"|recipient(firstname|lastname|email)|external(data)?reference|distributionchannel|userlanguage"
    r"|q(recaptchascore|relevantid\w*|totalduration|ballotboxstuffing)|collectorid|submitdate"
    r"|lastpage|maxpage|startlanguage|datestamp|ipaddr|interviewtime|submissiontime|deviceid"
    r"|validationstatus|timesum|\w*(firstclick|lastclick|pagesubmit|clickcount)"
)
# Any table may have these, so they are the tool's only beside its own.
_TOOLS_TOO = re.compile(
    r"status|progress|finished|completed?|duration|timetaken|language|seed|browser|useragent"
    r"|responsetype|(gps|geo|location)?(latitude|longitude|altitude)"
)


def survey_columns(table: Table) -> dict[str, str]:
    """The reason for each column of those kinds."""
    letters = {name: words_of(name).replace(" ", "") for name in table.values.columns}

    def named(pattern: re.Pattern[str]) -> list[str]:
        return [name for name, text in letters.items() if pattern.fullmatch(text)]

    # A psu with decimals is a salinity.
    found = {name: STRATA for name in named(_STRATA) if not _has_decimals(table.column(name))}
    has_design = bool(found or named(_SURE_WEIGHT))
    for name in [*named(_SURE_WEIGHT), *named(_MAYBE_WEIGHT), *named(_DESIGN) * has_design]:
        series = table.column(name)
        if not series.dtype.is_numeric() or not series.count() or (series < 0).any():
            continue
        mean, deviation = (numbers := known_numbers(series)).mean(), numbers.std()
        # An initial may stand for a design or for a dad. People's weights bunch around a usual one.
        if len(letters[name]) < 4 and _LIGHTEST < mean < _HEAVIEST and deviation < mean / 4:
            continue
        # Weights are scaled to average 1, or else to add up to a population. Those of a design are
        # fractions that whole strata share, as the weights of cars or babies are not.
        are_shared = _has_decimals(series) and series.n_unique() < series.count() / 10
        weighs = abs(mean - 1) < 0.02 or (mean > _HEAVIEST and (has_design or are_shared))
        if weighs or _SURE_WEIGHT.fullmatch(letters[name]) or _DESIGN.fullmatch(letters[name]):
            found[name] = WEIGHTS
    own, others = named(_TOOLS_OWN), named(_TOOLS_TOO)
    if len(own) > 1 or (own and len(others) > 1):
        found |= dict.fromkeys([*own, *others], TOOL)
    return found


def _has_decimals(series: pl.Series) -> bool:
    return series.dtype.is_numeric() and whole_numbers(series) is None
