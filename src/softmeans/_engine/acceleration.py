"""Ways to reach the plain iteration's fixed point in fewer passes."""

import math

import numpy as np

from softmeans._engine.iteration import Iteration, Step
from softmeans._kernels.quasi_newton import advance

# No centre is sent farther in one step than this share of the data's radius.
_REACH = 0.2
_MEMORY = 12
_MEMORY_BYTES = 1 << 25


class Plain:
    """The textbook iteration, and the interface of the accelerators."""

    def retreat(self, state: np.ndarray, step: Step) -> np.ndarray | None:
        """Another state to try, if the step from ``state`` shows that it was a bad proposal."""
        return None

    def propose(self, state: np.ndarray, step: Step) -> np.ndarray:
        """The state to try after the accepted ``state``."""
        return step.state


class _Guarded(Plain):
    """Keeps the last accepted step, to judge a leap by and to fall back on."""

    def __init__(
        self, iteration: Iteration, spread: float, precision: float, plain_steps: int
    ) -> None:
        self._iteration, self._precision = iteration, precision
        self._plain_steps = plain_steps
        self._reach = _REACH**2 * spread
        self._accepted: Step
        self._n_accepted = 0
        self._leaps = 0

    def _rose(self, step: Step) -> bool:
        slack = self._precision * abs(self._accepted.objective)
        return not step.objective <= self._accepted.objective + slack

    def _within_reach(self, state: np.ndarray, leap: np.ndarray) -> np.ndarray:
        length = self._iteration.movement(state, target := state + leap)
        return state + leap * math.sqrt(self._reach / length) if length > self._reach else target


class QuasiNewton(_Guarded):
    """L-BFGS on the objective as a function of the centres alone.

    One pass yields that objective and, in the plain update, its gradient 2 W (v - update).
    Preconditioned by 1 / 2W, a step with no history is the plain one. A leap that raises the
    objective is shortened once, then dropped for the plain step, which cannot raise it.
    """

    def retreat(self, state: np.ndarray, step: Step) -> np.ndarray | None:
        if not (self._leaps and self._rose(step)):
            return None
        self._leaps -= 1
        before, gradient = self._last[:2].reshape(2, *state.shape)
        leap = state - before
        # Not BLAS, whose threads would make the result depend on their number.
        slope = float(np.einsum("ij,ij->", gradient, leap))
        rise = step.objective - self._accepted.objective
        if self._leaps and slope < 0 < rise:
            # The minimum of the parabola through both ends.
            return before + max(slope / (2 * (slope - rise)), 0.1) * leap
        self._leaps = 0
        return self._accepted.state

    def propose(self, state: np.ndarray, step: Step) -> np.ndarray:
        if not self._n_accepted:
            memory = min(max(_MEMORY_BYTES // (2 * state.nbytes), 1), _MEMORY)
            self._moves, self._changes = np.empty((2, memory, state.size))
            self._last, self._n_pairs = np.zeros((5, state.size)), -1
        leap, now = np.empty(state.size), np.ascontiguousarray(state)
        plain, weights = np.ascontiguousarray(step.state), np.ascontiguousarray(step.weights)
        history = self._last, self._moves, self._changes, np.empty(_MEMORY)
        self._n_pairs = advance(now, plain, weights, *history, self._n_pairs, leap)
        self._accepted, self._leaps = step, 0
        self._n_accepted += 1
        if (
            self._n_accepted <= self._plain_steps
            or not self._n_pairs
            or not math.isfinite(leap.sum())
        ):
            return step.state
        self._leaps = 2
        return self._within_reach(state, leap.reshape(state.shape))


class Extrapolation(_Guarded):
    """SQUAREM (Varadhan and Roland 2008), for steps that are not gradient steps.

    It extrapolates along two plain steps. Unlike Anderson mixing it moves away from unstable
    fixed points, such as coincident centres, just as the plain iteration does.
    """

    _anchor: np.ndarray | None = None
    _longest = 4.0
    _residual = math.inf

    def retreat(self, state: np.ndarray, step: Step) -> np.ndarray | None:
        if not self._leaps:
            return None
        self._leaps = 0
        if self._iteration.descends:
            failed = self._rose(step)
        else:
            # A good leap may well lengthen the next step, but not by as much as it skipped.
            failed = not self._iteration.movement(state, step.state) <= self._residual
        self._longest = max(self._longest / 4, 2) if failed else min(self._longest * 2, 256)
        return self._accepted.state if failed else None

    def propose(self, state: np.ndarray, step: Step) -> np.ndarray:
        self._accepted = step
        self._n_accepted += 1
        anchor, self._anchor = self._anchor, state
        # One step after each leap lets the fast directions settle.
        if anchor is None or self._n_accepted <= self._plain_steps or self._n_accepted % 3:
            return step.state
        first = state - anchor
        bend = step.state - state - first
        moved = self._iteration.movement(anchor, state)
        bent = self._iteration.movement(state + first, step.state)
        length = min(math.sqrt(moved / (bent or math.inf)), self._longest)
        if length <= 1:
            return step.state
        self._leaps = 1
        self._residual = length**2 * moved
        leap = anchor + 2 * length * first + length**2 * bend - step.state
        return self._within_reach(step.state, leap)


def accelerator(iteration: Iteration, spread: float, precision: float, plain_steps: int) -> Plain:
    """The accelerator that is safe for ``iteration``. ``precision`` is the objective's rounding."""
    if iteration.acceleration is None:
        return Plain()
    kind = QuasiNewton if iteration.acceleration == "gradient" else Extrapolation
    return kind(iteration, spread, precision, plain_steps)
