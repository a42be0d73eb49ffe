"""A fitted preparation and estimator, which can be saved and applied to new rows."""

import warnings
from dataclasses import dataclass
from os import PathLike
from typing import Any, NamedTuple

import msgspec
import polars as pl

from softmeans.apps.table.assignments import assign
from softmeans.apps.table.columns import UNFAMILIAR, UNSEEN, Columns
from softmeans.apps.table.options import USUAL_READING
from softmeans.apps.table.preparation import Preparation, Prepared, listed, own_columns
from softmeans.apps.table.profiles import Profiles
from softmeans.apps.table.ratings import Ratings
from softmeans.io.models import SavedEstimator, read_model, write_model
from softmeans.io.tables import ReadOptions, Table, fold, read_table
from softmeans.io.tables.options import DateOrder, Decimal


class _Spelling(msgspec.Struct, frozen=True):
    """How the training file wrote numbers and dates. It settles what a new file leaves open."""

    decimal: Decimal | None = None
    date_order: DateOrder | None = None


class _Saved(msgspec.Struct, frozen=True):
    spelling: _Spelling
    preparation: Columns | Profiles | Ratings
    estimator: SavedEstimator


class Prediction(NamedTuple):
    """``columns`` holds cluster, distance, membership_1 and so on, for each row."""

    columns: pl.DataFrame
    notes: list[str]


@dataclass(frozen=True)
class TableModel:
    """What ``model.json`` holds. ``estimator`` works on the vectors that ``preparation`` makes."""

    preparation: Preparation
    method: str
    estimator: Any
    reading: ReadOptions = USUAL_READING

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "TableModel":
        saved = read_model(path, _Saved)
        reading = ReadOptions(**msgspec.structs.asdict(saved.spelling))
        return cls(saved.preparation, saved.estimator.method, saved.estimator.restore(), reading)

    def save(self, path: str | PathLike[str]) -> None:
        assert isinstance(self.preparation, Columns | Profiles | Ratings)
        spelling = _Spelling(self.reading.decimal, self.reading.date_order)
        estimator = SavedEstimator.of(self.method, self.estimator)
        write_model(path, _Saved(spelling, self.preparation, estimator))

    def predict(self, table: Any) -> pl.DataFrame:
        """The cluster (from 1), distance and memberships of each row of a file or data frame.

        It warns of unseen categories, and of columns that seem to have changed.
        """
        prediction = self.apply(self.read(table))
        for line in prediction.notes:
            if line.startswith((UNSEEN, UNFAMILIAR)):
                warnings.warn(line, stacklevel=2)
        return prediction.columns

    def read(self, source: Any, reading: ReadOptions = USUAL_READING) -> Table:
        """The table, with the model's columns read as they were in training."""
        if not hasattr(self.estimator, "predict"):
            raise ValueError(
                f"The method {self.method!r} cannot assign new rows. Cluster again with one that "
                "can, such as the default."
            )
        needs = self.preparation.needs
        kinds = {
            kind: [name for name in needs if needs[name] == kind]
            for kind in ("text", "numbers", "dates")
        }
        return read_table(source, reading, **kinds, usual=self.reading)

    def apply(self, table: Table) -> Prediction:
        """Assign one batch of rows."""
        prepared = self.prepare(table)
        columns = assign(self.estimator, prepared.samples).columns(prepared)
        return Prediction(columns, prepared.notes)

    def prepare(self, table: Table) -> Prepared:
        return self.preparation.apply(self._own_columns(table))

    def _own_columns(self, table: Table) -> pl.DataFrame:
        """The model's columns, found by name whatever their order, case or spacing."""
        needs, present = list(self.preparation.needs), table.values.columns
        known = set(map(fold, present))
        if missing := [name for name in needs if fold(name) not in known]:
            raise ValueError(
                f"{table.name} lacks columns that the model needs: {listed(missing)}. "
                f"It has: {listed(present)}."
            )
        found = [table.find(name) for name in needs]
        if len(set(found)) < len(found):
            raise ValueError(f"{table.name} has one column where the model has two of like name.")
        values = own_columns(table, found)
        values.columns = needs
        return values
