"""From a table and the user's options to the preparation that suits them and the method."""

from typing import NamedTuple

import numpy as np

from softmeans.apps.table.options import Job
from softmeans.apps.table.prepare.base import Preparation, as_numbers
from softmeans.apps.table.prepare.gap_codes import gap_codes
from softmeans.apps.table.prepare.learning import ColumnLearner, unscaled_columns
from softmeans.apps.table.prepare.profiles.learning import learn_profiles
from softmeans.apps.table.prepare.ratings import learn_ratings
from softmeans.apps.table.prepare.repeats import without_repeats
from softmeans.apps.table.prepare.roles import Roles, assign_roles
from softmeans.io.tables import Note, Table
from softmeans.io.tables.notes import quoted


class Demands(NamedTuple):
    """What a method asks of the preparation.

    It ``takes`` "numbers", "categories" (as codes beside the numbers) or "ratings". Without
    ``gaps`` they are filled. One that only ``classifies`` has given centres, which may differ in a
    column where these rows agree.
    """

    takes: str = "numbers"
    gaps: bool = True
    classifies: bool = False


class Plan(NamedTuple):
    """All that is learned before the fit. In ``table``, the codes that were found are gaps."""

    table: Table
    roles: Roles
    preparation: Preparation
    notes: list[Note]


def make_plan(table: Table, job: Job, demands: Demands, n_rows: int) -> Plan:
    """Learn from ``table``, which may be a sample of ``n_rows``."""
    options = job.full_options
    if demands.takes == "ratings":
        roles = assign_roles(table, options, n_rows, ratings=True)
        ratings, roles = learn_ratings(table, options, roles, job.reading.decimal)
        return Plan(table, roles, ratings, roles.notes())
    if options.rating_scale:
        raise ValueError("--rating-scale goes with --method hesitant.")
    roles = assign_roles(table, options, n_rows)
    notes: list[Note] = []
    if not (options.keep_wild or options.scale == "none" or options.profiles):
        table, notes = _without_gap_codes(table, roles)
    if (weights := row_weights(table, roles.weights)) is not None and not weights.any():
        raise ValueError(f"None of the weights in {quoted(roles.weights)} is above 0.")
    fill_gaps = options.fill_gaps or not demands.gaps
    if not demands.gaps and any(table.column(name).has_nulls() for name in roles.used):
        notes.append(Note("This method cannot skip gaps. The default method can."))
    if options.profiles:
        profiles, roles, on_profiles = learn_profiles(table, options, roles, fill_gaps, n_rows)
        return Plan(table, roles, profiles, [*roles.notes(), *on_profiles, *notes])
    roles = (roles.with_constants(table) if demands.classifies else roles).checked(table)
    columns = unscaled_columns(table, roles, roles.used)
    # Centres without names, units that are kept and groups of columns all need every column.
    are_unnamed = isinstance(job.fitting.init, np.ndarray | list)
    if not (are_unnamed or options.scale == "none" or job.fitting.method_name == "variables"):
        roles = without_repeats(table, roles, columns)
        used = set(roles.used)
        columns = [column for column in columns if column.name in used]
    learner = ColumnLearner(table, options, weights)
    preparation = learner.learn(columns, fill_gaps=fill_gaps, coded=demands.takes == "categories")
    return Plan(table, roles, preparation, [*roles.notes(), *notes, *learner.notes()])


def _without_gap_codes(table: Table, roles: Roles) -> tuple[Table, list[Note]]:
    codes = gap_codes(
        table, [name for name in table.values.columns if name not in roles.unaveraged]
    )
    cleaned, found = table.with_missing(codes), []
    for name, numbers in codes.items():
        n_gaps = table.column(name).count() - cleaned.column(name).count()
        found.append(f"{' and '.join(numbers)} in {name} ({n_gaps:,})")
    text = "Codes that count as gaps: $items. Override with --keep-wild."
    return cleaned, [Note(text, found)] if found else []


def row_weights(table: Table, name: str | None) -> np.ndarray | None:
    """The column ``name``, if one is given. A row without a weight counts for nothing."""
    if name is None:
        return None
    series = table.certain([name]).to_series().alias("weights")
    if not series.dtype.is_numeric() or (series < 0).any():
        raise ValueError(f"The weights in {quoted(name)} must be numbers, and none below 0.")
    return np.nan_to_num(as_numbers(series))
