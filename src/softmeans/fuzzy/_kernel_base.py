"""The base of the methods that can measure through a kernel in the data's own space."""

import math
from typing import Any

import numpy as np
from sklearn.utils import Tags

from softmeans._backends.rows import Model, Rows, Sums
from softmeans._engine.method import Method
from softmeans._engine.survey import Survey
from softmeans._kernels.constants import Constants
from softmeans._kernels.distances import GENERALISED
from softmeans._kernels.fused import Stages
from softmeans._kernels.similarity import gaussian, hyper_tangent
from softmeans._kernels.statistics import REWEIGHTED_MEANS
from softmeans._validation import check_choice, check_number
from softmeans.fuzzy._base import BaseCMeans
from softmeans.fuzzy._spaces import Powers, Space

_KERNELS = {"gaussian": gaussian, "tanh": hyper_tangent, "rbf": gaussian}
# A value on a centre would have infinite weight. It counts as this share of the deviation away.
_FLOOR = 1e-9


class _Damped(Method):
    """Reweighted means. Past order 2 the full step oscillates, so it is shortened."""

    def update(self, state: np.ndarray, sums: Sums) -> np.ndarray:
        return state + (super().update(state, sums) - state) / max(1, self.constants.order - 1)


class KernelCMeans(BaseCMeans):
    """A subclass gives ``_plain_method``, and this puts the kernel in front of its rule."""

    _kernels: tuple[str | None, ...] = (None, *_KERNELS)
    kernel: str | None
    sigma: float | None
    rbf_a: float
    rbf_b: float

    def _plain_method(self, m: float) -> Method:
        raise NotImplementedError

    @property
    def _input_kernel(self) -> str | None:
        return self.kernel

    @property
    def _order(self) -> float:
        return self.rbf_b if self._input_kernel == "rbf" else 2

    def _check_parameters(self) -> None:
        check_choice("kernel", self.kernel, self._kernels)
        check_number("rbf_a", self.rbf_a)
        check_number("rbf_b", self.rbf_b)
        if self.sigma is not None:
            check_number("sigma", self.sigma)

    def _start(self) -> Any:
        if isinstance(self.init, str) and self.init == "auto":
            return "density" if self._input_kernel else "k-means++"
        return self.init

    def _space(self) -> Space:
        return Powers(self.rbf_a) if self._input_kernel == "rbf" and self.rbf_a != 1 else Space()

    def _prepare(self, rows: Rows, facts: Survey) -> None:
        if self._input_kernel is None:
            return
        spread = facts.spread
        if self._order != 2 and self.sigma is None:
            constants = Constants.of(2)._replace(order=self._order)
            to_mean = Model(Stages(distance=GENERALISED), facts.mean[None], constants)
            objective, sizes = rows.tally(to_mean)
            spread = objective / sizes.sum()
        self.sigma_ = float(self.sigma or math.sqrt(spread) or 1)

    def _method(self, m: float) -> Method:
        method = self._plain_method(m)
        if self._input_kernel is None:
            return method
        stages = method.stages._replace(kernel=_KERNELS[self._input_kernel])
        constants = method.constants._replace(width=2 * self.sigma_**2, order=self._order)
        if self._order == 2:
            return Method(stages, constants, method.acceleration, method.descends)
        stages = stages._replace(distance=GENERALISED, statistics=REWEIGHTED_MEANS)
        return _Damped(stages, constants, "extrapolation", method.descends)

    def _method_to_fit(self, m: float, facts: Survey) -> Method:
        method = self._method(m)
        if self._order != 2:
            deviation = math.sqrt(facts.spread / len(facts.mean)) or 1
            method.constants = method.constants._replace(floor=_FLOOR * deviation)
            if isinstance(self.init, str):
                # A centre that starts on a row would be held there by that row's vast weight.
                constants = Constants.of(m)._replace(width=2 * facts.spread or 1)
                method.forerunner = Method(Stages(kernel=gaussian), constants)
        return method

    def _tally(self, rows: Rows) -> tuple[float, np.ndarray]:
        objective, sizes = super()._tally(rows)
        return self._in_kernel_units(objective), sizes

    def _in_kernel_units(self, cost: float) -> float:
        """The pass works with sigma^2 times the kernel distance 2 (1 - K)."""
        return cost / self.sigma_**2 if self._input_kernel else cost

    def _as_distances(self, values: Any) -> Any:
        return values ** (1 / self._order)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self._input_kernel != "rbf"
        return tags
