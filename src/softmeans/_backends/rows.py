"""What the engine asks of a data set, wherever it lives."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

import numpy as np

from softmeans._kernels.constants import Constants
from softmeans._kernels.fused import Stages

if TYPE_CHECKING:
    from softmeans._backends.arrays import ArrayRows

Output = Literal["labels", "nearest", "distances", "memberships", "weights"]


class Model(NamedTuple):
    """All that a pass needs. Row j of ``table`` is centre j, then whatever its stages read."""

    stages: Stages
    table: np.ndarray
    constants: Constants


class Sums(NamedTuple):
    """``terms`` is clusters by terms. ``weights`` has one column, or with gaps one per feature."""

    objective: float
    terms: np.ndarray
    weights: np.ndarray


class Tally(NamedTuple):
    """The objective, and the sample weight that each cluster's label carries."""

    objective: float
    sizes: np.ndarray


class MissingValuesError(ValueError):
    """The rows have NaN, and the method's distance cannot skip it."""

    def __init__(self, *_: object) -> None:
        super().__init__(
            "X contains NaN, which this method cannot work around. Use FuzzyCMeans with its "
            "default metric, which takes missing values as they are, or fill the gaps first."
        )


class Rows(ABC):
    """Weighted rows. A pass sees them relative to ``origin``, and so is a model's table.

    Centring keeps the sums' digits under a large offset. ``dtype`` is the precision of a pass.
    Nothing scans the rows in advance: a pass that meets NaN sets ``gaps``, one that overflows
    float32 widens ``dtype``, and either then runs again.
    """

    shape: tuple[int, int]
    dtype: np.dtype
    origin: np.ndarray
    # Shared with samples and copies. "distances" counts the row-to-centre distances computed.
    work: Counter[str]
    gaps: bool = False
    allow_gaps: bool = True
    sparse: bool = False

    @abstractmethod
    def sums(self, model: Model) -> Sums:
        """One pass, for the next centres."""

    @abstractmethod
    def tally(self, model: Model) -> Tally:
        """One pass, for the final figures."""

    @abstractmethod
    def output(self, model: Model, name: Output) -> Any:
        """One result per row (``labels``, ``nearest``) or per row and cluster, beside the rows."""

    @abstractmethod
    def reduce(self, measure: "Callable[[ArrayRows], Any]", n_columns: int) -> Any:
        """The sum of ``measure(block)``, over blocks small enough to have ``n_columns``."""

    @abstractmethod
    def sample(self, size: int, rng: np.random.Generator) -> "ArrayRows":
        """About ``size`` weighted rows in memory that stand for all, with the same origin."""

    @abstractmethod
    def transformed(self, function: Callable[[Any], Any]) -> Self:
        """The rows after ``function``, which maps any block of them. The origin is reset."""

    def in_memory(self, what: str, alternative: str) -> "ArrayRows":
        """These rows, for a method whose step is not a sum over them."""
        raise ValueError(f"{what} needs all the rows in memory. Use {alternative}.")
