"""Compiles functions on first use and keeps the machine code on disk."""

import functools
import hashlib
import inspect
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Stages allocate nothing, so they go without reference counting.
_STAGE_OPTIONS = {"error_model": "numpy", "_nrt": False}


def stage(function: Function) -> Function:
    """Let compiled code call and inline ``function``, which stays a plain Python function."""
    register_jitable(forceinline=True, **_STAGE_OPTIONS)(function)
    return function


def named_stage(closure: Function, name: str) -> Function:
    """Make a stage of a closure built on import, under a name that is unique in its module.

    Pickle finds a function by its name, and Numba's cache key pickles the stages.
    """
    closure.__name__ = closure.__qualname__ = name
    setattr(sys.modules[closure.__module__], name, closure)
    return stage(closure)


def compiled(function: Function) -> Function:
    """Compile a stand-alone loop when first called. It releases the GIL and may reorder sums."""
    return _cached_jit(function, None, error_model="numpy", fastmath={"reassoc", "contract"})


def compile_stages(
    function: Function, signature: Any, stages: Iterable[Callable[..., Any] | None], variant: str
) -> Function:
    """Compile a closure over ``stages`` now, or load it from disk.

    Numba's cache watches only the file that defines ``function``. Putting a hash of every
    stage's source in the name keeps an entry from going stale.
    """
    used = [part for part in stages if part is not None]
    sources = {*Path(__file__).parent.glob("*.py"), *(Path(inspect.getfile(s)) for s in used)}
    digest = hashlib.sha256(" ".join(part.__name__ for part in used).encode())
    for source in sorted(sources):
        digest.update(_file_digest(source))
    function.__qualname__ = f"{function.__name__}_{variant}_{digest.hexdigest()[:16]}"
    return _cached_jit(function, signature, **_STAGE_OPTIONS)


@functools.cache
def _file_digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def _cached_jit(function: Function, signature: Any, **options: Any) -> Function:
    try:
        return numba.njit(signature, cache=True, nogil=True, **options)(function)
    except (RuntimeError, OSError):
        # Neither the install nor the user's cache folder can be written.
        return numba.njit(signature, nogil=True, **options)(function)
