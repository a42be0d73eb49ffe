"""Compiles functions on first use and keeps the machine code on disk."""

import contextlib
import functools
import hashlib
import inspect
import pickle
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from softmeans._kernels import before_compiling

Function = TypeVar("Function", bound=Callable[..., Any])

# Stages allocate nothing, so they go without reference counting.
_STAGE_OPTIONS = {"error_model": "numpy", "_nrt": False}


def stage(function: Function) -> Function:
    """Let compiled code call and inline ``function``, which stays a plain Python function."""
    register_jitable(forceinline=True, **_STAGE_OPTIONS)(function)
    return function


def named_stage(closure: Function, name: str) -> Function:
    """Make a stage of a closure, under a name that is unique in its module.

    Pickle finds a function by its name, and Numba's cache key pickles the stages.
    """
    closure.__name__ = closure.__qualname__ = name
    setattr(sys.modules[closure.__module__], name, closure)
    return stage(closure)


def stage_name(stem: str, parts: Iterable[Callable[..., Any]], *options: Any) -> str:
    """A name for a closure over ``parts``, which is the same in every process."""
    names = [f"{part.__module__}.{part.__name__}" for part in parts]
    return f"{stem}_{hashlib.sha256(repr((names, options)).encode()).hexdigest()[:16]}"


def compiled(function: Function, **options: Any) -> Function:
    """Compile a stand-alone loop when first called. It releases the GIL and may reorder sums."""
    # It may call stages, and Numba's cache watches only the file that defines it.
    function.__qualname__ = stage_name(function.__qualname__, (), _kernels_digest())
    options |= {"error_model": "numpy", "fastmath": {"reassoc", "contract"}}
    return _cached_jit(function, None, **options)


def compiled_in_place(function: Function) -> Function:
    """The same for a loop that makes no array, which is quicker to compile, to load and to call."""
    return compiled(function, **_STAGE_OPTIONS)


def compile_stages(
    function: Function, signature: Any, stages: Sequence[Callable[..., Any]], variant: str
) -> Function:
    """Compile a closure over ``stages`` now, or load it from disk."""
    function.__qualname__ = versioned_name(f"{function.__name__}_{variant}", stages)
    return _cached_jit(function, signature, **_STAGE_OPTIONS)


def versioned_name(
    stem: str, stages: Sequence[Callable[..., Any]], others: Iterable[Path] = (), *options: Any
) -> str:
    """A name for a closure over ``stages``, which changes with their sources and with ``others``.

    Numba's cache watches only the file that defines the closure, so its entries would go stale.
    """
    sources = sorted({*others, *(Path(inspect.getfile(part)) for part in stages)})
    return stage_name(stem, stages, _kernels_digest(), *map(_file_digest, sources), *options)


@functools.cache
def _kernels_digest() -> bytes:
    return b"".join(map(_file_digest, sorted(Path(__file__).parent.glob("*.py"))))


@functools.cache
def _file_digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


class _Cache(FunctionCache):
    def __init__(self, function: Callable[..., Any], allocates: bool) -> None:
        super().__init__(function)
        self.allocates = allocates

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own would first import its whole library, for 0.3 s, as only compiling needs.

        It has no public way to leave that out. A file that was cut short is compiled again.
        """
        if self.allocates:
            rtsys.initialize(context)
        try:
            if loaded := self._load_overload(signature, context):
                return loaded
        except (OSError, EOFError, pickle.UnpicklingError):
            with contextlib.suppress(OSError):
                self.flush()
        while before_compiling:
            before_compiling.pop()()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            super().save_overload(signature, result)


def _cached_jit(function: Function, signature: Any, **options: Any) -> Function:
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **options)(function)
    # It goes uncached if neither the install nor the user's cache folder can be written.
    with contextlib.suppress(RuntimeError, OSError):
        dispatcher._cache = _Cache(function, options.get("_nrt", True))
    if signature:
        dispatcher.compile(signature)
        dispatcher.disable_compile()
    return dispatcher
