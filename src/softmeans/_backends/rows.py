"""What the engine asks of a data set, wherever it lives."""

import math
import operator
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
ONE_PER_ROW = ("labels", "nearest")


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


class Request(NamedTuple):
    """What one pass is to produce."""

    sums: bool = False
    sizes: bool = False
    output: str = "nothing"
    out: np.ndarray | None = None


class Totals(NamedTuple):
    """The last column of ``sums`` is the weight, and the last of ``sizes`` is that of label -1."""

    objective: float
    probe: float
    sums: np.ndarray
    sizes: np.ndarray

    def add(self, other: "Totals") -> "Totals":
        return Totals(*map(operator.iadd, self, other))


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

    gaps: bool = False
    allow_gaps: bool = True
    sparse: bool = False

    def __init__(self, shape: tuple[int, int], stored_as: Any) -> None:
        self.shape = shape
        self.dtype: np.dtype = np.dtype(np.float32 if stored_as == np.float32 else np.float64)
        self.origin: np.ndarray = np.zeros(shape[1])
        # Shared with samples and copies. "distances" counts the row-to-centre distances computed.
        self.work: Counter[str] = Counter()

    def sums(self, model: Model, output: str = "nothing", out: np.ndarray | None = None) -> Sums:
        """One pass, for the next centres. Dense rows in memory can write an output as well."""
        totals = self._sweep(model, Request(sums=True, output=output, out=out))
        statistics = self._stages(model).statistics
        k, n_features = len(model.table), self.shape[1]
        terms = totals.sums[:k, : statistics.n_terms(n_features)]
        if statistics.per_feature:
            return Sums(totals.objective, terms[:, :n_features], terms[:, n_features:])
        return Sums(totals.objective, terms, totals.sums[:k, -1:])

    def tally(self, model: Model) -> Tally:
        """One pass, for the final figures."""
        totals = self._sweep(model, Request(sizes=True))
        return Tally(totals.objective, totals.sizes[:-1])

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
        raise ValueError(f"{what} needs all the rows in main memory. Use {alternative}.")

    @abstractmethod
    def _pass(self, model: Model, request: Request) -> Totals:
        """One pass as the rows are now set up, whether or not it comes out finite."""

    def _stages(self, model: Model) -> Stages:
        return model.stages.with_gaps() if self.gaps else model.stages

    def _output_form(self, model: Model, name: Output) -> tuple[int, Any]:
        """The columns and the type of an output."""
        n_columns = 1 if name in ONE_PER_ROW else len(model.table)
        return n_columns, np.int32 if name == "labels" else self.dtype

    def _sweep(self, model: Model, request: Request) -> Totals:
        if model.stages.distance:
            self.work["distances"] += self.shape[0] * len(model.table)
        totals = self._pass(model, request)
        if math.isfinite(totals.probe):
            return totals
        self._adapt_to_values()
        return self._sweep(model, request)

    def _adapt_to_values(self) -> None:
        """Find out why a pass was not finite, and prepare for that or refuse."""
        infinite, missing = self.reduce(lambda part: part._count_non_finite(), 0)
        if infinite:
            raise ValueError(
                f"X contains infinity in {infinite} of its cells. Replace those values with NaN "
                "to treat them as missing, or drop their rows."
            )
        if missing and not self.allow_gaps:
            raise MissingValuesError
        if missing and not self.gaps:
            self.gaps = True
        elif self.dtype == np.float32:
            self.dtype = np.dtype(np.float64)
        else:
            raise ValueError(
                "X has values so large that their squared distances overflow (about 1e150). "
                "Divide X by a constant, or replace placeholder values with NaN."
            )
