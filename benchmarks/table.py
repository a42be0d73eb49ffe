"""The whole of ``softmeans cluster`` on a large CSV, beside the scripts that it replaces.

Usage: python benchmarks/table.py [ROWS [SPREAD...]]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import adjusted_rand_score
from timing import show

N_COLUMNS, N_CLUSTERS = 20, 8

# Each step has its own process, so that one's memory does not count towards the next one's peak.
MAKE = f"""
import sys
import numpy as np, polars as pl
from sklearn.datasets import make_blobs

n_rows, spread = int(sys.argv[1]), float(sys.argv[2])
X, truth = make_blobs(n_rows, {N_COLUMNS}, centers={N_CLUSTERS}, cluster_std=spread, random_state=0)
X *= np.geomspace(1, 1000, {N_COLUMNS})
pl.DataFrame(X).write_csv("table.csv", float_precision=4)
np.save("truth.npy", truth)
"""

SCRIPT = """
import pandas as pd
from sklearn.preprocessing import StandardScaler

table = pd.read_csv("table.csv")
X = StandardScaler().fit_transform(table)
{}
table.to_csv("peer.csv", index=False)
"""
K_MEANS = SCRIPT.format(f"""
from sklearn.cluster import KMeans
table["cluster"] = KMeans({N_CLUSTERS}, random_state=0).fit_predict(X) + 1
""")
# scikit-fuzzy's settings are those of its own tutorial.
PEER = SCRIPT.format(f"""
import skfuzzy
_, u, _, d, *_ = skfuzzy.cmeans(X.T, {N_CLUSTERS}, 2, error=0.005, maxiter=1000, seed=0)
table["cluster"], table["distance"] = u.argmax(axis=0) + 1, d.min(axis=0)
for j, memberships in enumerate(u, 1):
    table[f"membership_{{j}}"] = memberships
""")
PEERS = {"script with KMeans": K_MEANS, "script with scikit-fuzzy": PEER}


def measure(arguments, folder):
    """Seconds, and the peak resident memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def agreement(folder, output):
    labels = pl.read_csv(folder / output, columns=["cluster"])["cluster"]
    return adjusted_rand_score(np.load(folder / "truth.npy"), labels)


def main(n_rows, spread):
    command = ["-m", "softmeans", "cluster", "table.csv", "-k", str(N_CLUSTERS), "--out", "out"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        measure(["-c", MAKE, str(n_rows), spread], folder)
        # The first run may have to compile.
        ours = min(measure(command, folder) for _ in range(2))
        runs = {"softmeans cluster": (ours, agreement(folder, "out/assignments.csv"))}
        for peer, script in PEERS.items():
            runs[peer] = measure(["-c", script], folder), agreement(folder, "peer.csv")
        rows = [
            {
                "program": program,
                "seconds": seconds,
                "times slower": seconds / ours[0],
                "peak MB": round(megabytes),
                "adjusted Rand": score,
            }
            for program, ((seconds, megabytes), score) in runs.items()
        ]
        show(f"{n_rows:,} x {N_COLUMNS} CSV, k = {N_CLUSTERS}, spread {spread}", rows)
        print(f"\nreport.html: {(folder / 'out/report.html').stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    for spread in sys.argv[2:] or ["3"]:
        main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000, spread)
