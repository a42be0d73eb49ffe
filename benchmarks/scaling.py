"""Memory maps, Dask and streaming. Name the parts to run: mapped, dask, tasks, batches, stream."""

import resource
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import contextmanager
from pathlib import Path

import dask.array as da
import numpy as np
import polars as pl
from distributed import Client, LocalCluster, wait
from sklearn.cluster import MiniBatchKMeans
from timing import best_time, peak_megabytes, show

from softmeans import CollapseWarning, FuzzyCMeans

STREAM_ROWS, STREAM_CAP = 28_000_000, 1 << 30


def blobs(n_rows, n_features, k, seed=0):
    centers = np.random.default_rng(0).normal(scale=4, size=(k, n_features)).astype(np.float32)
    rng = np.random.default_rng([seed, 1])
    X = rng.standard_normal((n_rows, n_features), np.float32)
    X += centers[rng.integers(k, size=n_rows)]
    return X, centers


def pass_seconds(X, centers, n_passes=8):
    """The median time between the driver's reports, so nothing but whole passes is counted."""
    marks = []

    class Timed(FuzzyCMeans):
        def _settings(self, rows, survey, fitted, progress):
            return super()._settings(
                rows, survey, fitted, lambda *_: marks.append(time.perf_counter())
            )

    options = {"m": 2, "tol": 0, "max_iter": n_passes, "algorithm": "plain"}
    with warnings.catch_warnings(action="ignore", category=CollapseWarning):
        Timed(len(centers), init=centers, **options).fit(X)
    return float(np.median(np.diff(marks)))


def mapped(folder):
    X, centers = blobs(4_000_000, 32, 100)
    np.save(folder / "X.npy", X)
    on_disk = np.load(folder / "X.npy", mmap_mode="r")
    in_memory, from_map = pass_seconds(X, centers), pass_seconds(on_disk, centers)
    peak = peak_megabytes(lambda: FuzzyCMeans(100, random_state=0).fit(on_disk))
    row = {"file MB": X.nbytes / 1e6, "fit allocates MB": peak, "pass in memory s": in_memory}
    show(
        "4,000,000 x 32, k = 100", [row | {"on the map s": from_map, "ratio": from_map / in_memory}]
    )


@contextmanager
def two_workers():
    local = {"host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as workers, Client(workers):
        yield


def on_workers(n_chunks, chunk_rows, k):
    def make(block_id=None):
        return blobs(chunk_rows, 16, k, block_id[0])[0]

    X = da.map_blocks(make, chunks=((chunk_rows,) * n_chunks, (16,)), meta=np.empty((0, 0), "f4"))
    X = X.persist()
    wait(X)
    return X


def dask(folder):
    X, centers = blobs(20_000_000, 16, 32)
    # Threads go first: starting a cluster sets OMP_NUM_THREADS to 1 in this process too.
    rows = [{"k": k, "threads s": pass_seconds(X, centers[:k])} for k in (8, 16, 32)]
    with two_workers():
        X = on_workers(10, 2_000_000, 32)
        for row in rows:
            row["Dask s"] = pass_seconds(X, centers[: row["k"]])
            row["ratio"] = row["Dask s"] / row["threads s"]
    show("A pass over 20,000,000 x 16, in 10 chunks on two workers", rows)


def tasks(folder):
    centers = blobs(1, 16, 8)[1]
    with two_workers():
        rows = [
            {"chunks": n, "pass ms": 1e3 * pass_seconds(on_workers(n, 16, 8), centers)}
            for n in (2, 20, 500)
        ]
    show("Dask's own cost: chunks of 16 rows", rows)


def batches(folder):
    X = blobs(1_000_000, 16, 8)[0]
    whole = FuzzyCMeans(8, m=2, random_state=0).fit(X)
    rows = []
    for model in (FuzzyCMeans(8, m=2, random_state=0), MiniBatchKMeans(8, random_state=0)):
        seconds = best_time(lambda m=model: [m.partial_fit(part) for part in np.split(X, 100)], 1)
        found = FuzzyCMeans(8, m=2, init=model.cluster_centers_).fit(X[:8])
        found.cluster_centers_ = model.cluster_centers_
        excess = found.score(X) / whole.score(X) - 1
        rows.append({"model": type(model).__name__, "ms a batch": seconds * 10, "excess": excess})
    show("100 batches of 10,000 x 16, k = 8: the fuzzy objective beside that of fit", rows)


def stream(folder):
    (source := folder / "parts").mkdir()
    for part in range(STREAM_ROWS // 1_000_000):
        X = blobs(1_000_000, 16, 8, part)[0].astype(float) * 1.1
        pl.DataFrame(X).write_parquet(source / f"{part}.parquet", compression="uncompressed")
    command = [sys.executable, "-m", "softmeans", "cluster", source, "--out", folder / "out"]

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (STREAM_CAP, STREAM_CAP))

    seconds = best_time(lambda: subprocess.run(command, check=True, preexec_fn=cap), 1)
    row = {
        "input GB": sum(path.stat().st_size for path in source.iterdir()) / 1e9,
        "cap GB": STREAM_CAP / 1e9,
        "peak resident GB": resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6,
        "seconds": seconds,
    }
    show(f"softmeans cluster on {STREAM_ROWS:,} x 16 in Parquet", [row])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (mapped, dask, tasks, batches, stream)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))
