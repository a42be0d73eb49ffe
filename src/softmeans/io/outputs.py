"""Output folders whose files appear together or not at all, and CSV that is safe to open."""

import csv
import json
import os
import shutil
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

if TYPE_CHECKING:
    import polars as pl

# For each file that softmeans wrote in a folder: the command, and a fingerprint of its content.
RECORD = ".softmeans.json"
# Where a run writes. It is in plain sight, since a killed run leaves the user's rows in it.
SCRATCH = "softmeans-unfinished"

# A spreadsheet runs a cell that starts with one of these, unless all of it is a signed amount.
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_AMOUNT = r"^ *[+\-][\d.,'’ \u00a0\u202f\p{Sc}]*([eE][+\-]?\d+)?%? *$"  # noqa: RUF001


@contextmanager
def output_folder(
    folder: str | PathLike[str],
    command: str,
    inputs: Iterable[str | PathLike[str] | None] = (),
    names: Iterable[str] = (),
) -> Iterator[Path]:
    """Yield an empty folder to write in, and move its files into ``folder`` on a clean exit.

    They replace all that ``command`` wrote there before. They never replace one of ``inputs``, a
    file that softmeans did not write, one edited since, or another command's: that is an error,
    which for the files in ``names`` comes on entry, before the work is done. The parent of the
    yielded folder is for scratch files.
    """
    folder = Path(folder)
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file. Give --out the name of a folder.")
    sources = [Path(path) for path in inputs if path is not None and Path(path).exists()]
    with ExitStack() as undo:
        _make_folder(folder, undo)
        with _scratch_folder(folder) as scratch:
            _replaceable(folder, command, sources, names)
            try:
                (staging := scratch / "new").mkdir()
                yield staging
                _publish(staging, scratch / "old", folder, command, sources)
            except OSError as error:
                if error.filename and Path(error.filename).is_relative_to(scratch):
                    error.filename = str(folder)
                raise
        undo.pop_all()


@contextmanager
def _scratch_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty folder within ``folder``, which one run at a time may have.

    The system frees the lock of a killed run, and the next one clears what it left. This is not
    ``mkdtemp``, whose owner-only permissions would stay with the files on Windows.
    """
    outer = folder / SCRATCH
    lock_path, inner = outer / "lock", outer / "files"
    with ExitStack() as stack:
        try:
            outer.mkdir(exist_ok=True)
            _lock(lock := stack.enter_context(lock_path.open("ab")))
            # The run that had the lock may have removed this very file as it ended.
            is_ours = os.path.samestat(os.fstat(lock.fileno()), lock_path.stat())
        except (BlockingIOError, FileNotFoundError):
            is_ours = False
        if not is_ours:
            raise ValueError(f"Another run is writing in {folder}. Wait, or choose another --out.")
        try:
            shutil.rmtree(inner, ignore_errors=True)
            inner.mkdir()
            yield inner
        finally:
            shutil.rmtree(inner, ignore_errors=True)
            if sys.platform == "win32":
                # Windows removes no open file, so there it cannot be taken from the next run.
                lock.close()
            with suppress(OSError):
                lock_path.unlink()
                outer.rmdir()


def _lock(file: BinaryIO) -> None:
    """Raises BlockingIOError if another has the file. A file system without locks lets all in."""
    if sys.platform == "win32":
        import msvcrt

        try:
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        except PermissionError as error:
            raise BlockingIOError from error
    else:
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            if isinstance(error, BlockingIOError):
                raise


def _publish(staging: Path, aside: Path, folder: Path, command: str, sources: list[Path]) -> None:
    files = (path for path in staging.rglob("*") if path.is_file())
    written = sorted(path.relative_to(staging).as_posix() for path in files)
    outdated = _replaceable(folder, command, sources, written)
    record = {name: entry for name, entry in _read_record(folder).items() if name not in outdated}
    record |= {name: [command, _fingerprint(staging / name)] for name in written}
    (staging / RECORD).write_text(json.dumps(record, indent=1), encoding="utf-8")
    with ExitStack() as undo:
        for name in [*outdated, RECORD]:
            if (folder / name).exists():
                _move(folder / name, aside / name, undo)
        for name in [RECORD, *written]:
            _move(staging / name, folder / name, undo)
        undo.pop_all()
    for name in outdated:
        for parent in Path(name).parents[:-1]:
            _remove_if_empty(folder / parent)


def _replaceable(folder: Path, command: str, sources: list[Path], names: Iterable[str]) -> set[str]:
    """The files of the last run that may go. Raises if any other file has one of ``names``."""
    record = _read_record(folder)

    def protected(name: str) -> str | None:
        path = folder / name
        if path.exists() and any(path.samefile(source) for source in sources):
            return "is an input of this run"
        if name not in record or path.is_symlink() or not path.is_file():
            return "was not written by softmeans"
        if record[name][1] != _fingerprint(path):
            return "has been edited since softmeans wrote it"
        if record[name][0] != command:
            return f"is a result of 'softmeans {record[name][0]}'"
        return None

    for name in names:
        path = folder / name
        if (path.exists() or path.is_symlink()) and (reason := protected(name)):
            raise ValueError(f"{path} {reason}. Move it, or choose another folder with --out.")
    return {name for name in record if not protected(name)}


def _read_record(folder: Path) -> dict[str, list[str]]:
    """A missing or damaged record vouches for no file, and none vouches for a file elsewhere."""
    try:
        entries = json.loads((folder / RECORD).read_bytes()).items()
        return {
            name: [command, fingerprint]
            for name, (command, fingerprint) in entries
            if (folder / name).resolve() == folder.resolve() / name
            and not Path(name).is_absolute()
            and (folder / name).is_file()
        }
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def _fingerprint(path: Path) -> str:
    """Size and checksum. Unlike a file's time, they survive copying the folder."""
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
        return f"{file.tell()}-{checksum:08x}"


def _move(source: Path, target: Path, undo: ExitStack) -> None:
    def move_back() -> None:
        if not source.exists():
            target.rename(source)

    _make_folder(target.parent, undo)
    # Registered first, so that Ctrl-C cannot fall between the move and its undoing.
    undo.callback(move_back)
    source.rename(target)


def _make_folder(folder: Path, undo: ExitStack) -> None:
    for path in [*reversed(folder.parents), folder]:
        if not path.exists():
            undo.callback(_remove_if_empty, path)
            path.mkdir(exist_ok=True)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def write_csv(
    path: str | PathLike[str],
    frames: "pl.DataFrame | Iterable[pl.DataFrame]",
    harmless: Iterable[str] = (),
) -> None:
    """Write one frame, or several with the same columns, for a spreadsheet to open.

    The byte-order mark tells Excel that the text is UTF-8. An apostrophe goes before any cell or
    column name that a spreadsheet would run as a formula. The ``harmless`` columns are known to
    spell numbers, and are spared the search.
    """
    import polars as pl

    harmless, text_types = set(harmless), (pl.String, pl.Categorical, pl.Enum)
    with Path(path).open("wb") as file:
        for number, frame in enumerate([frames] if isinstance(frames, pl.DataFrame) else frames):
            if number == 0:
                names = _defused(pl.Series(frame.columns)).to_frame().transpose()
                names.write_csv(file, include_header=False, include_bom=True)
            # Polars would take a name such as ^a$ for a pattern, so the columns get numbers.
            keyed = frame.clone()
            keyed.columns = list(map(str, range(frame.width)))
            for at, (name, dtype) in enumerate(zip(frame.columns, frame.dtypes, strict=True)):
                if name not in harmless and isinstance(dtype, text_types):
                    keyed.replace_column(at, _defused(keyed.to_series(at).cast(pl.String)))
            keyed.write_csv(file, include_header=False)


def write_figures(path: Path, rows: Iterable[Iterable[object]]) -> None:
    """A small CSV that holds no text of the user's, without the time that Polars takes to load."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def _defused(text: "pl.Series") -> "pl.Series":
    runs = text.str.contains(_FORMULA)
    if not runs.any():
        return text
    positions = (runs & ~text.str.contains(_AMOUNT)).arg_true()
    return text.clone().scatter(positions, text.gather(positions).str.replace("^", "'"))
