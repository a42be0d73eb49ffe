"""From a table and the user's options to the preparation that suits them and the method."""

import re
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from sklearn.utils import get_tags

from softmeans import hesitant
from softmeans._validation import check_choice, check_number
from softmeans.apps.table.decisions import learn_columns
from softmeans.apps.table.options import Options
from softmeans.apps.table.preparation import Preparation, own_columns
from softmeans.apps.table.profiles import MIN_POINTS, Profiles
from softmeans.apps.table.ratings import Ratings
from softmeans.apps.table.roles import ANNOTATION, ID, Roles, annotations, assign_roles, find_all
from softmeans.io.tables import Table

_SCALES = ("standard", "robust", "range", "none", None)
_MARKS = {"point": ".", "comma": ",", None: None}
_RATER = re.compile(r"(rater|expert|judge|reviewer|assessor|panell?ist)[ _]?(id|no|name)?", re.I)


class Learned(NamedTuple):
    preparation: Preparation
    roles: Roles
    notes: list[str]


def learn(table: Table, options: Options, method: str = "", estimator: Any = None) -> Learned:
    """Learn the preparation from ``table``, which may be a sample of the rows to come."""
    check_choice("scale", options.scale, _SCALES)
    if options.rating_scale and method != "hesitant":
        raise ValueError("--rating-scale goes with --method hesitant.")
    if method == "hesitant":
        return _learn_ratings(table, options)
    roles, notes = assign_roles(table, options), []
    fill_gaps = options.fill_gaps
    if estimator is not None and not get_tags(estimator).input_tags.allow_nan:
        fill_gaps = True
        if any(table.values[name].has_nulls() for name in roles.used):
            notes.append(f"The method {method} cannot skip gaps. The default method can.")
    if options.profiles:
        return _learn_profiles(table, options, roles, fill_gaps, notes)
    if getattr(estimator, "classify_only", False):
        # The given centres may differ in a column where these rows happen to agree.
        roles = roles.with_constants(table)
    columns, decisions = learn_columns(
        own_columns(table, roles.checked(table).used),
        options,
        fill_gaps=fill_gaps,
        coded=method == "kprototypes",
    )
    return Learned(columns, roles, [*roles.lines(), *decisions, *notes])


def _learn_profiles(
    table: Table, options: Options, roles: Roles, fill_gaps: bool, notes: list[str]
) -> Learned:
    if options.scale or options.categorical:
        raise ValueError("--profiles scales rows of numbers: leave out --scale and --categorical.")
    types = table.values.schema
    roles = roles.without((name for name in roles.used if types[name] != pl.Float64), "no numbers")
    if not options.columns:
        roles = roles.without(annotations(own_columns(table, roles.used)), ANNOTATION)
    if roles.used:
        # A baseline that is 0 in every row is part of the profiles. The year 2024 is not.
        values = own_columns(table, roles.used).to_numpy()
        roles = roles.with_constants(table, np.nanmin(values), np.nanmax(values))
    if len(roles.used) < MIN_POINTS:
        raise ValueError(
            f"A profile needs at least {MIN_POINTS} numeric columns, and {table.name} has "
            f"{len(roles.used)}. Each row should be one profile."
        )
    profiles = Profiles(
        roles.used,
        check_number("--max-missing", options.max_missing, high=1, allow_low=True),
        check_number("--min-deviation", options.min_deviation, allow_low=True),
        fill_gaps,
    )
    return Learned(profiles, roles, [*roles.lines(), *notes])


def _learn_ratings(table: Table, options: Options) -> Learned:
    if options.scale or options.categorical or options.profiles:
        raise ValueError("Ratings take none of --scale, --categorical and --profiles.")
    names = table.values.columns
    raters = [name for name in names if _RATER.fullmatch(name)]
    objects = find_all(table, options.id)
    if raters and not objects:
        objects = [name for name in names if name not in raters][:1]
    roles = assign_roles(table, options, ratings=True).without(objects, ID)
    roles = roles.without(raters, "raters")
    others = [name for name in roles.used if not hesitant.holds_ratings(table.values[name])]
    for name in others:
        roles = roles.without([name], ID if name == names[0] else "no ratings")
    roles.checked(table)
    ratings = Ratings(roles.used, objects, options.rating_scale, _MARKS[table.options.decimal])
    return Learned(ratings, roles, roles.lines())
