"""The table that a request is about. This loads no estimator, so it can run while they load."""

from dataclasses import replace
from typing import Any

import polars as pl

from softmeans.apps.table.options import EXAMPLE_CLASSES, Request
from softmeans.io.tables import Table, read_table


def read_for(request: Request, labels: str | None = None, cells: Any = None) -> Table:
    """Columns of ids, codes and ratings, and that of ``labels``, are kept as they were typed.

    ``cells`` is a sample to be read in place of the whole input.
    """
    options, example = request.options, request.example
    named = [*options.id, *options.categorical, *filter(None, [labels])]
    if request.is_file:
        # A doubtful number in an ignored column must not stop the run.
        named += options.ignore
    # An entry is one name, or several joined by commas.
    text = [name for entry in named for name in (entry, *entry.split(","))]
    source = request.source if cells is None else cells
    table = read_table(
        _load_example(example) if example else source,
        request.reading,
        text=request.fitting.method_name == "hesitant" or text,
    )
    return replace(table, name=example or table.name)


def _load_example(name: str) -> pl.DataFrame:
    from sklearn import datasets

    data = getattr(datasets, f"load_{name}")()
    classes = pl.Series(EXAMPLE_CLASSES[name], data.target_names[data.target].astype(str))
    return pl.DataFrame(data.data, list(data.feature_names), orient="row").with_columns(classes)
