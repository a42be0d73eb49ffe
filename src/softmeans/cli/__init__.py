"""The command line: its commands, and how a run ends."""

import atexit
import contextlib
import gc
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from cyclopts import App, CycloptsError, Parameter

from softmeans import __version__
from softmeans._extras import MissingExtraError
from softmeans._kernels import before_compiling
from softmeans.cli.console import note

COMMANDS = {
    "cluster": "Find the groups in a table, and write a report and a model.",
    "predict": "Assign a table's rows to the clusters of a saved model.",
    "compare": "Run several methods on a table and score them.",
    "segment": "Divide an image or an MRI volume into classes.",
    "quantize": "Reduce an image to a few colours or blocks.",
    "keyframes": "Pick the frames that sum up a video.",
    "methods": "List the clustering methods.",
}
# A shell reports 128 plus the signal's number for a program that a signal has ended.
UNUSABLE_INPUT, INTERRUPTED, PIPE_CLOSED = 2, 130, 141
_COMPILE_STARTS = """
import numpy as np
from softmeans._engine.seeding import ArrayRows, kmeans_starts
kmeans_starts(ArrayRows(np.eye(8)), 2, 1, np.random.default_rng(0))
"""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, by default the process's own, and return its exit status."""
    if arguments is None:
        # Searching the imported libraries for garbage, as they load and at exit, costs 0.5 s.
        gc.set_threshold(1_000_000, 50, 50)
        atexit.register(gc.freeze)
        # A thread that comes back from compiled code would wait 5 ms for one that is importing.
        sys.setswitchinterval(3e-4)
        # OpenBLAS's idle threads would spin, on the cores that ours need.
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
        before_compiling.append(_compile_on_two_cores)
    # Unwinding, as on Ctrl-C, is what removes half-written outputs.
    endings = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    # A signal that is ignored, as under nohup, stays so.
    endings = [number for number in endings if signal.getsignal(number) != signal.SIG_IGN]
    handlers = {number: signal.signal(number, signal.default_int_handler) for number in endings}
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            _application()(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        note("Interrupted.")
        return INTERRUPTED
    except BrokenPipeError:
        _drop_unwritten_output()
        return PIPE_CLOSED
    except (CycloptsError, ValueError, OSError, MemoryError, MissingExtraError) as error:
        note(f"Error: {_describe(error)}")
        _drop_unwritten_output()
        return UNUSABLE_INPUT
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    return 0


def _compile_on_two_cores() -> None:
    """Numba compiles on one thread, so a second process prepares what most fits need next."""
    import subprocess

    from softmeans._backends.threads import thread_count

    if sys.stderr.isatty():
        note("Compiling for this processor, which takes some seconds. Later runs will not need to.")
    if thread_count() > 1:
        with contextlib.suppress(OSError):
            line, null = [sys.executable, "-Pc", _COMPILE_STARTS], subprocess.DEVNULL
            helper = subprocess.Popen(line, stdin=null, stdout=null, stderr=null)
            # Exit handlers run from the last to the first.
            atexit.register(helper.wait)
            atexit.register(helper.kill)


def _application() -> App:
    app = App(
        name="softmeans",
        help="Fuzzy and classic clustering of tables, images and video.",
        version=__version__,
        default_parameter=Parameter(negative_iterable=(), negative_none=()),
        result_action="return_none",
        print_error=False,
        exit_on_error=False,
        suppress_keyboard_interrupt=False,
    )
    for position, (name, summary) in enumerate(COMMANDS.items()):
        app.command(f"softmeans.cli.{name}:{name}", name=name, help=summary, sort_key=position)
    return app


def _describe(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "There is not enough memory for this job."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)


def _show_warning(message: Warning | str, *where: Any, **more: Any) -> None:
    note(f"Note: {message}")


def _drop_unwritten_output() -> None:
    """Keep Python from trying a broken standard output again, with a traceback, as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
