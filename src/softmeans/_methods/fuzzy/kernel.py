"""C-means through a kernel, with centres in the data's space or in the kernel's."""

import math
from typing import Any, ClassVar

import numpy as np

from softmeans._backends.rows import Model, Rows, Sums
from softmeans._backends.threads import one_blas_thread
from softmeans._engine.iteration import Iteration, fuzzy_c_means
from softmeans._engine.survey import Survey, survey
from softmeans._kernels.constants import Constants
from softmeans._kernels.distances import GENERALISED
from softmeans._kernels.pipeline import Stages
from softmeans._kernels.similarity import gaussian, hyper_tangent
from softmeans._kernels.statistics import REWEIGHTED_MEANS
from softmeans._methods.base import Capabilities, Fitted, parameters
from softmeans._methods.embeddings import Embedding, Powers
from softmeans._methods.family import CMeans
from softmeans._validation import check_choice, check_integer, check_number

_KERNELS = {"gaussian": gaussian, "tanh": hyper_tangent, "rbf": gaussian}
_FEATURE_KERNELS = ("gaussian", "polynomial", "precomputed")
# A value on a centre would have infinite weight. It counts as this share of the deviation away.
_FLOOR = 1e-9


class _Damped(Iteration):
    """Reweighted means. Past order 2 the full step oscillates, so it is shortened."""

    def update(self, state: np.ndarray, sums: Sums) -> np.ndarray:
        return state + (super().update(state, sums) - state) / max(1, self.constants.order - 1)


@parameters
class WithKernel(CMeans):
    """A subclass gives ``_without_kernel``, and this puts the kernel in front of its rule."""

    kernel: str | None = None
    sigma: float | None = None
    rbf_a: float = 1.0
    rbf_b: float = 2.0

    _kernels: ClassVar[tuple[str | None, ...]] = (None, *_KERNELS)

    def _without_kernel(self, m: float, fitted: Any, survey: Survey | None) -> Iteration:
        raise NotImplementedError

    @property
    def capabilities(self) -> Capabilities:
        return super().capabilities._replace(sparse=self._input_kernel != "rbf")

    @property
    def _input_kernel(self) -> str | None:
        return self.kernel

    @property
    def _order(self) -> float:
        return self.rbf_b if self._input_kernel == "rbf" else 2

    @property
    def _resists_outliers(self) -> bool:
        return self._has_noise or bool(self._input_kernel)

    def _check_kernel(self) -> None:
        check_choice("kernel", self.kernel, self._kernels)
        check_number("rbf_a", self.rbf_a)
        check_number("rbf_b", self.rbf_b)
        if self.sigma is not None:
            check_number("sigma", self.sigma)

    def _prepare(self, rows: Rows, fitted: Fitted) -> Survey:
        self._check_kernel()
        surveyed = super()._prepare(rows, fitted)
        if self._input_kernel:
            spread = surveyed.spread
            if self._order != 2 and self.sigma is None:
                constants = Constants.of(2, order=self._order)
                to_mean = Model(Stages(distance=GENERALISED), surveyed.mean[None], constants)
                objective, sizes = surveyed.rows.tally(to_mean)
                spread = objective / sizes.sum()
            fitted.sigma_ = float(self.sigma or math.sqrt(spread) or 1)
        return surveyed

    def _embedding(self, fitted: Any) -> Embedding:
        # The pass works with sigma^2 times the kernel distance 2 (1 - K).
        unit = getattr(fitted, "sigma_", 1) ** -2 if self._input_kernel else 1
        if self._input_kernel == "rbf" and self.rbf_a != 1:
            return Powers(self.rbf_a, self._order, unit)
        return Embedding(self._order, unit)

    def _iteration(self, m: float, fitted: Any, survey: Survey | None = None) -> Iteration:
        plain = self._without_kernel(m, fitted, survey)
        if self._input_kernel is None:
            return plain
        stages = plain.stages._replace(kernel=_KERNELS[self._input_kernel])
        constants = plain.constants._replace(width=2 * fitted.sigma_**2, order=self._order)
        if self._order == 2:
            return Iteration(stages, constants, plain.acceleration, plain.descends)
        stages = stages._replace(distance=GENERALISED, statistics=REWEIGHTED_MEANS)
        damped = _Damped(stages, constants, "extrapolation", plain.descends)
        if survey:
            deviation = math.sqrt(survey.spread / len(survey.mean)) or 1
            damped.constants = constants._replace(floor=_FLOOR * deviation)
            if isinstance(self.init, str):
                # A centre that starts on a row would be held there by that row's vast weight.
                wide = Constants.of(m, width=2 * survey.spread or 1)
                damped.warm_up = Iteration(Stages(kernel=gaussian), wide)
        return damped


@parameters
class KernelFuzzyCMeans(WithKernel):
    kernel: str = "gaussian"
    space: str = "auto"
    degree: int = 2
    coef0: float = 1.0

    _kernels = (*_KERNELS, "polynomial", "precomputed")

    @property
    def capabilities(self) -> Capabilities:
        if self._input_kernel:
            return super().capabilities
        takes: Any = "pairs" if self.kernel == "precomputed" else "numbers"
        return super().capabilities._replace(takes=takes, gaps=False, sparse=False, keeps_rows=True)

    @property
    def _input_kernel(self) -> str | None:
        in_features = self.space == "feature" or self.kernel in ("polynomial", "precomputed")
        return None if in_features else self.kernel

    def _without_kernel(self, m: float, fitted: Any, survey: Survey | None) -> Iteration:
        return fuzzy_c_means(m)

    def _check_kernel(self) -> None:
        super()._check_kernel()
        check_integer("degree", self.degree)
        check_number("coef0", self.coef0, allow_low=True)
        if check_choice("space", self.space, ("auto", "input", "feature")) == "feature":
            check_choice("kernel, in feature space,", self.kernel, _FEATURE_KERNELS)
        elif self.space == "input" and not self._input_kernel:
            raise ValueError(
                f"kernel={self.kernel!r} has no input-space form. Use space='feature'."
            )

    def _prepare(self, rows: Rows, fitted: Fitted) -> Survey:
        if self._input_kernel:
            return super()._prepare(rows, fitted)
        from softmeans._methods.fuzzy.feature_space import FeatureSpace, Kernel

        self._check_kernel()
        held = rows.in_memory("The feature-space kernel", "space='input'")
        if self.kernel == "precomputed" and rows.shape[0] != rows.shape[1]:
            raise ValueError(f"kernel='precomputed' needs a square matrix, not shape {rows.shape}.")
        spread = survey(held, 1).spread
        fitted.sigma_ = float(self.sigma or math.sqrt(spread) / 2 or 1)
        space = FeatureSpace.of(held, Kernel(self.kernel, fitted.sigma_, self.degree, self.coef0))
        fitted.landmarks_, fitted.projection_ = space.landmarks, space.projection
        fitted.exact_ = space.exact
        return super()._prepare(held, fitted)

    def _learn(self, rows: Rows) -> Fitted:
        fitted = super()._learn(rows)
        if getattr(fitted, "exact_", False) and self.kernel != "precomputed":
            # New rows need only the span of the centres. The last coordinate takes up the rest.
            centers = fitted.feature_centers_
            with one_blas_thread():
                basis, spanned = np.linalg.qr(centers[:, :-1].T)
                fitted.projection_ = fitted.projection_ @ basis
            fitted.feature_centers_ = np.hstack([spanned.T, centers[:, -1:]])
        return fitted

    def _embedding(self, fitted: Any) -> Embedding:
        if self._input_kernel:
            return super()._embedding(fitted)
        from softmeans._methods.fuzzy.feature_space import FeatureSpace, Kernel

        kernel = Kernel(self.kernel, fitted.sigma_, self.degree, self.coef0)
        return FeatureSpace(kernel, fitted.landmarks_, fitted.projection_, fitted.exact_)

    def _name_centers(
        self, centers: np.ndarray, raw: Rows, survey: Survey, fitted: Fitted
    ) -> dict[str, np.ndarray]:
        """In feature space, ``cluster_centers_`` are the weighted means of the rows themselves."""
        if self._input_kernel:
            return super()._name_centers(centers, raw, survey, fitted)
        rows, iteration = survey.rows, self._composed(fitted.m_, fitted)
        measured = raw.in_memory("", "").with_distances(rows.distances(centers - rows.origin))
        means = np.zeros((len(centers), raw.shape[1]))
        iteration.stages = Stages(distance=None)
        sums = measured.sums(iteration.model(means))
        named = {"feature_centers_": centers, "cluster_centers_": iteration.update(means, sums)}
        return {name: block.astype(rows.dtype) for name, block in named.items()}

    def _centers(self, fitted: Any) -> np.ndarray:
        return super()._centers(fitted) if self._input_kernel else fitted.feature_centers_
