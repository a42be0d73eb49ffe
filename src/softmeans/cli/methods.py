"""``softmeans methods``."""

from softmeans.cli.console import show_table
from softmeans.methods import METHODS


def methods() -> None:
    """List the names that --method takes."""
    show_table(
        ["Method", "What it is for"], [(name, entry.summary) for name, entry in METHODS.items()]
    )
