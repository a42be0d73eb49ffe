"""Makes discrete columns continuous, since the empty space between two levels is no finding."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri

# Up to this many values are levels (ratings, codes, months), not rounded measurements.
_MAX_LEVELS = 12
_ROWS_PER_LEVEL = 4
# Up to this share of rows tied at a column's end were capped there.
_MOST_CAPPED = 0.05


def continuous(X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A copy in which discrete columns still agree with the others, but have no gaps of their own.

    Levels and categories become the normal variables that could have produced them, with the
    same variance. Rounded measurements are spread over their rounding step.
    """
    X = X.copy()
    steps = np.diff(np.sort(X, axis=0), axis=0)
    n_values = 1 + np.count_nonzero(steps, axis=0)
    has_levels = (n_values > 1) & (n_values <= min(_MAX_LEVELS, len(X) / _ROWS_PER_LEVEL))
    for block in list(_one_hot_blocks(X, np.flatnonzero(has_levels & (n_values == 2)))):
        X[:, block] = _rescaled(_latent_choice(X[:, block] > X[:, block].min(0), rng), X[:, block])
        has_levels[block], n_values[block] = False, len(X)
    levels = X[:, has_levels]
    X[:, has_levels] = _rescaled(normal_scores(levels, rng), levels)
    for j in np.flatnonzero(~has_levels & (n_values > 1) & (n_values < len(X))):
        _uncap(X[:, j], rng)
        X[:, j] += np.median(steps[steps[:, j] > 0, j]) * rng.uniform(-0.5, 0.5, len(X))
    return X


def normal_scores(X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each column's ranks as quantiles of the standard normal, with ties in random order."""
    scores = np.empty(X.shape)
    order = np.lexsort((rng.random(X.shape), X), axis=0)
    np.put_along_axis(scores, order, ndtri((np.arange(len(X)) + 0.5) / len(X))[:, None], axis=0)
    return scores


def _uncap(column: np.ndarray, rng: np.random.Generator) -> None:
    """Let capped values trail off as thinly as those before the cap, instead of piling up."""
    for sign in (1, -1):
        ordered = np.sort(sign * column)
        capped = np.flatnonzero(sign * column == ordered[-1])
        if 1 < len(capped) <= _MOST_CAPPED * len(column):
            reach = ordered[-1] - ordered[-2 * len(capped)]
            column[capped] += sign * rng.exponential(reach, len(capped))


def _one_hot_blocks(X: np.ndarray, two_valued: np.ndarray) -> Iterator[list[int]]:
    """Runs of two-valued columns in which no row is high twice: the levels of one category."""
    block: list[int] = []
    taken = np.zeros(len(X), bool)
    for j in two_valued:
        high = X[:, j] > X[:, j].min()
        if (high & taken).any():
            if len(block) > 1:
                yield block
            block, taken = [], np.zeros(len(X), bool)
        block.append(j)
        taken |= high
    if len(block) > 1:
        yield block


def _latent_choice(chosen: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Independent normal columns, one per level, drawn given each row's level.

    Let each level ring after an exponential wait, at a rate equal to its share. The row's level
    is the one that rang first, and the others wait on from then.
    """
    waits = rng.exponential(size=chosen.shape) * ~chosen
    waits += rng.exponential(size=(len(chosen), 1)) * chosen.mean(axis=0)
    return normal_scores(-waits, rng)


def _rescaled(scores: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return columns.mean(axis=0) + scores * columns.std(axis=0)
