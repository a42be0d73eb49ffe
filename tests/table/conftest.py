import json
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from softmeans.cli import main


@pytest.fixture
def customers():
    """150 customers in three groups, which ``truth`` gives."""
    rng = np.random.default_rng(0)
    truth = rng.permutation(np.repeat([0, 1, 2], [60, 50, 40]))
    frame = pl.DataFrame(
        {
            "id": [f"{i:05}" for i in range(150)],
            "channel": np.array(["online", "store", "téléphone"])[truth],
            "age": rng.normal(np.array([25, 45, 65])[truth], 3).round(),
            "income": rng.normal(np.array([30e3, 90e3, 50e3])[truth], 4e3).round(2),
            "balance": rng.normal(np.array([-200, 300, 0])[truth], 40).round(1),
        }
    )
    return SimpleNamespace(frame=frame, truth=truth)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command in an empty folder. A frame among the words is saved as a CSV file."""
    monkeypatch.chdir(tmp_path)

    def command(*words, out="out", status=0):
        arguments = []
        for position, word in enumerate(words):
            if isinstance(word, pl.DataFrame):
                word.write_csv(word := f"table{position}.csv")
            arguments.append(str(word))
        actual = main([*arguments, "--out", out])
        stdout, stderr = capsys.readouterr()
        assert actual == status, stderr
        folder = tmp_path / out
        return SimpleNamespace(
            stdout=stdout,
            stderr=stderr,
            folder=folder,
            csv=lambda name="assignments", **how: pl.read_csv(folder / f"{name}.csv", **how),
            summary=lambda: json.loads((folder / "summary.json").read_text(encoding="utf-8")),
        )

    return command


@pytest.fixture
def refusal(run):
    """The one line with which a command refuses, after checking that it wrote nothing."""

    def command(*words):
        result = run(*words, out="refused", status=2)
        assert not result.folder.exists()
        (line,) = result.stderr.splitlines()
        return line

    return command
