"""``softmeans predict``."""

from pathlib import Path

from softmeans.apps.table.options import Request
from softmeans.cli import _tables
from softmeans.cli.console import note, say, show_table
from softmeans.io.outputs import output_folder


def predict(
    model: Path,
    file: _tables.File,
    /,
    *,
    out: Path | None = None,
    reading: _tables.ReadingGroup = Request.reading,
) -> None:
    """Assign a table's rows to the clusters of a saved model.

    Parameters
    ----------
    model
        The model.json that "softmeans cluster" wrote, or its folder.
    file
        A table with the model's columns, in any order; - for standard input.
    out
        The folder for assignments.csv. The default is FILE-predicted.
    """
    from softmeans.apps.table.model import TableModel

    model = model / "model.json" if model.is_dir() else model
    folder = _tables.folder_for(Request(file), out, "predicted")
    saved = TableModel.load(model)
    with (
        output_folder(folder, "predict", [model, file], ["assignments.csv"]) as staging,
        _tables.stages(file) as progress,
    ):
        progress("Reading the table")
        table = saved.read(file, reading)
        progress("Assigning the rows")
        columns, notes = saved.apply(table)
        table.write_csv(staging / "assignments.csv", columns)
    for line in [*table.notes, *notes]:
        note(line)
    sizes = columns["cluster"].value_counts().sort("cluster").rows()
    rows = [[number, f"{size:,}", f"{size / len(columns):.0%}"] for number, size in sizes]
    show_table(["Cluster", "Rows", "Share"], rows)
    say()
    say(f"Wrote assignments.csv in {folder}")
