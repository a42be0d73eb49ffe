import importlib.util
import os
import shutil
import sys

import numpy as np
import pytest

# Numba reads this when its CUDA target is first imported. With a GPU, the tests run on that.
if not (shutil.which("nvidia-smi") and importlib.util.find_spec("cupy")):
    os.environ["NUMBA_ENABLE_CUDASIM"] = "1"


@pytest.fixture(autouse=True)
def _quick_thread_switches():
    """The simulator polls its threads, and holds the GIL for a whole interval at each barrier."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    yield
    sys.setswitchinterval(usual)


@pytest.fixture(autouse=True)
def _one_shared_array_per_block(monkeypatch):
    """The simulator allocates shared arrays without a lock, so two threads can get one each."""
    if "NUMBA_ENABLE_CUDASIM" not in os.environ or not importlib.util.find_spec("numba_cuda"):
        return
    from numba.cuda.simulator.kernelapi import FakeCUDAShared

    def array(self, shape, dtype, alignment=None):
        line = sys._getframe(1).f_lineno
        return self._allocations.setdefault(line, np.empty(shape, str(dtype)))

    monkeypatch.setattr(FakeCUDAShared, "array", array)


@pytest.fixture(scope="session")
def two_workers():
    from backends.cases import local_client

    with local_client() as client:
        yield client


@pytest.fixture
def cluster(two_workers):
    """Two worker processes, as Dask's scheduler for this test alone."""
    import dask

    with dask.config.set(scheduler=two_workers):
        yield two_workers
