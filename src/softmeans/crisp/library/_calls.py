"""What scikit-learn's k-means needs around a call."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from softmeans._backends.threads import one_library_thread
from softmeans._validation import as_generator

_THREADED_CELLS = 1 << 22


def library_seed(random_state: Any) -> int:
    """scikit-learn takes no Generator, and reads NumPy's global state on None."""
    return int(as_generator(random_state).integers(2**31))


def threads_for(X: np.ndarray) -> AbstractContextManager[Any]:
    """One thread for small data: on a busy machine, waiting for others takes most of the time."""
    return one_library_thread() if X.size < _THREADED_CELLS else nullcontext()
