"""The example tables, which come with scikit-learn."""

from typing import NamedTuple

import polars as pl
from sklearn import datasets


class Example(NamedTuple):
    """``truth`` is the column of known classes, which is not clustered."""

    frame: pl.DataFrame
    truth: str
    scale: str | None


def load_example(name: str) -> Example:
    truth = {"wine": "cultivar", "iris": "species", "digits": "digit"}[name]
    data = getattr(datasets, f"load_{name}")()
    frame = pl.DataFrame(data.data, list(data.feature_names), orient="row")
    frame = frame.with_columns(pl.Series(truth, data.target_names[data.target].astype(str)))
    # Pixels share one unit, and scaling would magnify those that are nearly always blank.
    return Example(frame, truth, "none" if name == "digits" else None)
