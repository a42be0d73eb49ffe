"""Whole processes on a small table, beside the script that they replace, and the first run ever."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
from crisp import LANDSAT, landsat
from timing import best_time, show

SCRIPT = """
import sys, pandas as pd, skfuzzy
table = pd.read_csv(sys.argv[1])
X = table.select_dtypes("number")
u = skfuzzy.cmeans(((X - X.mean()) / X.std()).to_numpy().T, 6, 2, 0.005, 1000, seed=0)[1]
table.assign(cluster=u.argmax(axis=0)).to_csv("peer.csv", index=False)
"""
FIRST_FIT = "import numpy, softmeans; softmeans.FuzzyCMeans(3).fit(numpy.eye(20))"


def run(folder, *arguments, **environment):
    line = [sys.executable, *map(str, arguments)]
    subprocess.run(line, cwd=folder, env=os.environ | environment, check=True, capture_output=True)


def commands(folder):
    table = LANDSAT if LANDSAT.exists() else folder / "blobs.csv"
    if not table.exists():
        pd.DataFrame(landsat()).add_prefix("x").to_csv(table, index=False)
    cluster = "-m", "softmeans", "cluster", table, "--out"
    lines = {
        "the script": ("-c", SCRIPT, table),
        "cluster -k 6 --method fcm": (*cluster, "fcm", "-k", 6, "--method", "fcm"),
        "cluster": (*cluster, "auto"),
        "predict": ("-m", "softmeans", "predict", "fcm/model.json", table),
    }
    # They take turns, so that a slow spell of the machine hits all alike.
    rounds = [[best_time(partial(run, folder, *x), 1) for x in lines.values()] for _ in range(5)]
    best = dict(zip(lines, map(min, *rounds), strict=True))
    rows = [{"run": x, "s": s, "times the script": s / best["the script"]} for x, s in best.items()]
    show("Landsat, 6,435 x 37", rows)


def first_runs(folder):
    rows = []
    for name, line in {
        "cluster --example wine": ("-m", "softmeans", "cluster", "--example", "wine"),
        "FuzzyCMeans.fit": ("-c", FIRST_FIT),
    }.items():
        call = partial(run, folder, *line, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=folder))
        rows.append({"run": name, "first, s": best_time(call, 1), "later, s": best_time(call)})
    show("With an empty cache of compiled code, and afterwards", rows)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("commands", "first_runs"):
        with tempfile.TemporaryDirectory() as name:
            globals()[part](Path(name))
