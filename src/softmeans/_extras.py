"""Imports of the packages that come with an extra."""

import importlib
from typing import Any


class MissingExtraError(ImportError):
    """A feature needs a package that a plain install leaves out."""


def require(module: str, extra: str) -> Any:
    """Import ``module``, or say in one line which extra brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This needs the {extra!r} extra. In the softmeans source folder, run: "
            f'pip install ".[{extra}]"'
        ) from error
