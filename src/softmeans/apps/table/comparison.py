"""Several methods on one prepared table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl
from sklearn.utils import get_tags

from softmeans.apps.table.learning import learn
from softmeans.apps.table.options import EXAMPLE_CLASSES, Request
from softmeans.apps.table.reading import read_for
from softmeans.methods import make_estimator
from softmeans.selection.comparison import DEFAULT_METHODS, compare

# These read a table in their own way, so the same vectors would not do them justice.
_NOT_COMPARABLE = ("hesitant", "variables")


class Comparison(NamedTuple):
    scores: pl.DataFrame
    notes: list[str]


def compare_table(request: Request, methods: Sequence[str], truth: str | None) -> Comparison:
    """``truth`` names the column of known classes. An example's own is the default."""
    names = [name.strip().lower() for entry in methods for name in entry.split(",") if name.strip()]
    if unfit := [name for name in names if name in _NOT_COMPARABLE]:
        raise ValueError(f"The method {unfit[0]!r} cannot be compared. Use 'softmeans cluster'.")
    truth = truth or EXAMPLE_CLASSES.get(request.example or "")
    table, options = read_for(request, labels=truth), request.full_options
    if truth is not None:
        truth = table.find(truth)
        options = replace(options, ignore=[*options.ignore, truth])
    estimators = [make_estimator(name) for name in names or DEFAULT_METHODS]
    # All the methods get the same rows, so gaps are filled if one of them needs that.
    if not all(get_tags(estimator).input_tags.allow_nan for estimator in estimators):
        options = replace(options, fill_gaps=True)
    learned = learn(table, options)
    prepared = learned.preparation.apply(table.values)
    classes = None if truth is None else table.values[truth].filter(prepared.owners >= 0)
    scores = compare(
        prepared.vectors,
        names or None,
        request.n_clusters,
        classes,
        random_state=request.fitting.seed,
    )
    return Comparison(scores, [*table.notes, *learned.notes, *prepared.notes])
