"""The one driver: iteration to convergence, and the best run from several starts."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from softmeans._backends.rows import Rows
from softmeans._engine.acceleration import Plain, accelerator
from softmeans._engine.iteration import Iteration
from softmeans._engine.precision import float32_resolves, rough_copy
from softmeans._engine.starts import Starts, duplicates
from softmeans._engine.survey import Survey
from softmeans.exceptions import warn

# Starts are only compared on the sample, which needs no more digits than this.
_TRIAL_TOL = 1e-3
# How far a run goes in float32, and the passes that it leaves for float64.
_ROUGH_TOL = 1e-5
_FINISHING_PASSES = 10

# Told after each pass: the passes so far, and the centres' shift as a multiple of the tolerance.
Progress = Callable[[int, float], None]


@dataclass(frozen=True)
class Settings:
    """``init`` names a start or holds centres, relative to the rows' origin.

    Of the ``n_init`` starts, the ``n_trials`` with the lowest objectives are run, or else all.
    """

    n_clusters: int
    init: str | np.ndarray = "k-means++"
    n_init: int = 3
    max_iter: int = 300
    tol: float = 1e-4
    algorithm: str = "auto"
    progress: Progress | None = None
    n_trials: int | None = None
    # Acceleration waits for these, whose large moves decide which minimum is reached.
    plain_steps: int = 3


class Run(NamedTuple):
    """``objective`` and ``weights`` are those of the last pass, one step before ``state``."""

    state: np.ndarray
    objective: float
    weights: np.ndarray
    n_passes: int
    converged: bool

    def warn_if_unfinished(self) -> None:
        if not self.converged:
            warn(f"The centres were still moving after max_iter={self.n_passes} passes. Raise it.")


def converge(
    rows: Rows, iteration: Iteration, state: np.ndarray, spread: float, settings: Settings
) -> Run:
    """Iterate until the plain step moves no centre by more than ``tol`` times the data's radius.

    A large accelerated run is made in float32, and finished in float64 if it needs the digits.
    """
    accelerated = settings.algorithm == "auto" and iteration.acceleration == "gradient"
    rough = None
    if accelerated and settings.tol and settings.max_iter > 2 * _FINISHING_PASSES:
        rough = rough_copy(rows, len(state), iteration.constants.m, spread)
    if rough is None:
        return _iterate(rows, iteration, state, spread, settings)
    budget = settings.max_iter - _FINISHING_PASSES
    early = replace(settings, tol=max(settings.tol, _ROUGH_TOL), max_iter=budget)
    near = _iterate(rough, iteration, state, spread, early)
    variance = near.objective / (near.weights.sum(axis=0).mean() or math.inf)
    if duplicates(near.state):
        # Centres that only float64 tells apart would never part again.
        near = near._replace(state=state)
    elif near.converged and settings.tol >= _ROUGH_TOL and float32_resolves(variance, spread):
        return near
    return _iterate(rows, iteration, near.state, spread, settings, near.n_passes)


def best_run(
    survey: Survey,
    iteration: Iteration,
    starts: Starts,
    settings: Settings,
    rng: np.random.Generator,
) -> Run:
    """The starts are compared on their sample, and the best then runs on all rows."""
    trial = best_trial(survey, iteration, starts, settings, rng)
    return finished(survey, iteration, trial, settings)


class Trial(NamedTuple):
    """A state from which to run on all rows, and that ``run`` itself if it has been made."""

    state: np.ndarray
    run: Run | None = None


def best_trial(
    survey: Survey,
    iteration: Iteration,
    starts: Starts,
    settings: Settings,
    rng: np.random.Generator,
) -> Trial:
    rows, sample = survey.rows, starts.sample
    if iteration.warm_up:
        centers = best_run(survey, iteration.warm_up, starts, settings, rng).state
        return Trial(iteration.begin(rows, centers))
    if not isinstance(settings.init, str):
        return Trial(iteration.begin(rows, starts.centers[0]))

    states = [iteration.begin(sample, centers) for centers in starts.centers]
    if len(states) > (settings.n_trials or len(states)):
        steps = sorted((iteration.step(sample, s) for s in states), key=lambda s: s.objective)
        states = [step.state for step in steps[: settings.n_trials]]
    for _ in range(settings.n_init if settings.init != "density" else 0):
        states += iteration.extra_starts(sample, settings.n_clusters, rng)
    if sample is not rows:
        settings = replace(settings, tol=max(settings.tol, _TRIAL_TOL), progress=None)
    runs = (converge(sample, iteration, state, survey.spread, settings) for state in states)
    best = min(runs, key=lambda run: run.objective)
    return Trial(best.state, best if sample is rows else None)


def finished(survey: Survey, iteration: Iteration, trial: Trial, settings: Settings) -> Run:
    return trial.run or converge(survey.rows, iteration, trial.state, survey.spread, settings)


def _iterate(
    rows: Rows,
    iteration: Iteration,
    state: np.ndarray,
    spread: float,
    settings: Settings,
    done: int = 0,
) -> Run:
    precision = 2.0 ** (-21 if rows.dtype == np.float32 else -50)
    # With tol=0 a smooth iteration runs all its passes, and a discrete one until it rests.
    endless = not settings.tol and not iteration.discrete
    limit = max(settings.tol, precision) if settings.tol else -endless
    strategy = (
        accelerator(iteration, spread, precision, settings.plain_steps)
        if settings.algorithm == "auto"
        else Plain()
    )
    visited = _Visited()
    for n_passes in range(done + 1, settings.max_iter + 1):
        step = iteration.step(rows, state)
        retreat = strategy.retreat(state, step)
        if retreat is not None:
            state = retreat
            continue
        accepted, unrest = step, iteration.unrest(state, step, spread)
        if settings.progress:
            settings.progress(n_passes, unrest / limit if limit > 0 else math.inf)
        if unrest <= limit:
            return Run(step.state, step.objective, step.weights, n_passes, True)
        if iteration.discrete and visited.is_best_of_a_cycle(state, step.objective):
            return Run(state, step.objective, step.weights, n_passes, True)
        state = strategy.propose(state, step)
    return Run(accepted.state, accepted.objective, accepted.weights, n_passes, endless)


class _Visited:
    """The states so far. Centres that do not minimise their rows' cost can go round in a cycle."""

    def __init__(self) -> None:
        self._first_seen: dict[int, int] = {}
        self._objectives: list[float] = []

    def is_best_of_a_cycle(self, state: np.ndarray, objective: float) -> bool:
        first = self._first_seen.setdefault(hash(state.tobytes()), len(self._objectives))
        since = self._objectives[first:]
        self._objectives.append(objective)
        return bool(since) and objective <= min(since)
