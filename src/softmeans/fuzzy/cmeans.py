"""Fuzzy c-means."""

from typing import Any

from numpy.typing import ArrayLike

from softmeans._engine.method import Method, fuzzy_c_means
from softmeans.fuzzy._base import BaseCMeans


class FuzzyCMeans(BaseCMeans):
    """Fuzzy c-means: every row belongs to every cluster, to degrees that add up to 1."""

    def __init__(
        self,
        n_clusters: int = 3,
        *,
        m: float | str = "auto",
        init: str | ArrayLike = "k-means++",
        n_init: int = 3,
        max_iter: int = 300,
        tol: float = 1e-4,
        algorithm: str = "auto",
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self._keep(locals())

    def _method(self, m: float) -> Method:
        return fuzzy_c_means(m)
