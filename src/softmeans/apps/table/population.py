"""The rows that are fitted, which need not be in the table that is described."""

from typing import Any

from softmeans.apps.table.model import TableModel
from softmeans.apps.table.preparation import Prepared
from softmeans.apps.table.run import Run


class Population:
    """The table's own rows. If ``is_sampled``, the table is only a sample of them."""

    is_sampled = False

    def samples(self, model: TableModel, prepared: Prepared) -> Any:
        """What the model's estimator is to fit."""
        return prepared.samples

    def complete(self, run: Run) -> list[str]:
        """Bring the other rows into ``run``, and return the notes on all of them."""
        return []
