"""What the commands that read a table share: their option groups, and their progress lines."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from softmeans.apps.table.options import Fitting, Options, Request
from softmeans.cli.console import note
from softmeans.io.tables import ReadOptions

File = Annotated[str, Parameter(allow_leading_hyphen=True)]
Clusters = Annotated[int | None, Parameter(name=["-k", "--clusters"])]
PreparationGroup = Annotated[Options, Parameter(name="*", group="Preparation", negative=())]
FittingGroup = Annotated[Fitting, Parameter(name="*", group="Method", negative=())]
ReadingGroup = Annotated[ReadOptions, Parameter(name="*", group="Reading", negative=())]

# A run that is this large, or has lasted this long, says what it is doing.
_LARGE_BYTES, _LONG_SECONDS = 20_000_000, 3


def folder_for(request: Request, out: Path | None, ending: str) -> Path:
    stem = request.example or ("table" if request.source == "-" else Path(request.source).stem)
    return out or Path(f"{stem}-{ending}")


def stage_printer(file: str | None) -> Callable[[str], None]:
    start = time.monotonic()
    is_large = file and Path(file).is_file() and Path(file).stat().st_size > _LARGE_BYTES

    def announce(stage: str) -> None:
        elapsed = time.monotonic() - start
        if is_large or elapsed > _LONG_SECONDS:
            note(f"[{elapsed:.0f} s] {stage}...")

    return announce
