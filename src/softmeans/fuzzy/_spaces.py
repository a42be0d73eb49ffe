"""Spaces in which a method's distance becomes the Euclidean one."""

from typing import Any

import numpy as np

from softmeans._backends.rows import Rows


class Space:
    """The data's own space, and the interface of the others."""

    def embed(self, X: Any) -> Any:
        return X

    def restore(self, centers: np.ndarray) -> np.ndarray:
        """Centres in the data's own units."""
        return centers

    def rows(self, rows: Rows) -> Rows:
        return rows if type(self) is Space else rows.transformed(self.embed)
