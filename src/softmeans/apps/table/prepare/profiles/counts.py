"""Sequencing counts: how to know them, and how to make samples of unequal depth comparable."""

from collections.abc import Sequence

import msgspec
import numpy as np

from softmeans._validation import check_number
from softmeans.io.tables import Note
from softmeans.io.tables.notes import listed, quoted

_USUAL_MIN_COUNT, _PRIOR_SHARE = 10, 0.2
# The median of fewer rows says little about depth.
_MIN_ROWS = 50
# Ratings, percentages and logarithms stay below this.
_HIGH_COUNT = 100
# Genes' levels span orders of magnitude: the ninth decile is many times the first.
_WIDE_SPAN = 10
_INSPECTED_ROWS = 5_000
# A table with this share of the first one's genes is no mere choice among them.
_WHOLE_EXPERIMENT = 0.8


class Counts(msgspec.Struct, frozen=True):
    """The ``size_factors`` were learned from a table of ``n_genes``.

    A gene is kept if it has ``min_count`` normalised reads in ``min_samples`` samples.
    ``prior_count`` reads of the shallowest sample are added to every count before the logarithm.
    With fewer, chance zeros in that sample would make a pattern of their own.
    """

    size_factors: list[float]
    n_genes: int
    min_count: float
    min_samples: int
    prior_count: float

    @classmethod
    def learn(
        cls,
        counts: np.ndarray,
        samples: Sequence[str],
        n_genes: int,
        min_count: float | None,
        min_samples: int,
    ) -> "Counts":
        """``counts`` may be those of only some of the ``n_genes``."""
        factors, usual = size_factors(counts, samples).tolist(), usual_min_count(counts)
        least = (
            usual if min_count is None else check_number("--min-count", min_count, allow_low=True)
        )
        return cls(factors, n_genes, least, min_samples, _PRIOR_SHARE * usual)

    def apply(
        self, counts: np.ndarray, samples: Sequence[str]
    ) -> tuple[np.ndarray, np.ndarray, list[Note]]:
        """Which genes have enough reads, and those genes' normalised counts as logarithms."""
        if negative := [samples[j] for j in np.flatnonzero((counts < 0).any(axis=0)).tolist()]:
            raise ValueError(f"Counts cannot be below 0, and some are in {listed(negative)}.")
        # Another whole experiment has depths of its own. A choice of genes would misjudge them.
        if len(counts) >= _WHOLE_EXPERIMENT * self.n_genes:
            factors = size_factors(counts, samples)
            how = f"the median of ratios (size factors {factors.min():.3g} to {factors.max():.3g})"
        else:
            factors, how = np.array(self.size_factors), "the size factors of the model's samples"
        normalised = counts / factors
        enough = np.count_nonzero(normalised >= self.min_count, axis=1) >= self.min_samples
        notes = [Note(f"Counts were normalised by {how}, and put on a log scale.")]
        if n_few := int(np.count_nonzero(~enough)):
            where = (
                f"fewer than {self.min_samples} samples" if self.min_samples > 1 else "no sample"
            )
            text = (
                f"Set aside as cluster 0: $count gene$s reaching {self.min_count:g} normalised "
                f"reads in {where}. Override with --min-count."
            )
            notes.append(Note(text, count=n_few))
        return enough, np.log2(normalised[enough] + self.prior_count / factors.min()), notes


def look_like_counts(values: np.ndarray, of_genes: bool = False) -> bool:
    """Whether rows by samples are reads, be they whole, estimated or already normalised.

    Of rows that are known to be genes, it is enough that they are no logarithms.
    """
    if len(values) < _MIN_ROWS or (values < 0).any() or not (values > _HIGH_COUNT).any():
        return False
    values = _inspected(values)
    levels = values.mean(axis=1)
    low, high = np.quantile(levels[levels > 0], [0.1, 0.9]) if levels.any() else (1, 1)
    return of_genes or _are_whole(values) or bool(high > _WIDE_SPAN * low)


def usual_min_count(counts: np.ndarray) -> float:
    """Ten reads. Fractions may be on another scale, such as TPM's, so there one in a million."""
    if _are_whole(_inspected(counts)):
        return _USUAL_MIN_COUNT
    return min(_USUAL_MIN_COUNT, float(f"{np.nansum(counts) / counts.shape[1] / 1e6:.1g}"))


def size_factors(counts: np.ndarray, samples: Sequence[str]) -> np.ndarray:
    """Each sample's median ratio to the genes' geometric means (Anders and Huber 2010).

    As in DESeq2, only genes with reads in every sample count.
    """
    everywhere = counts[(counts > 0).all(axis=1)]
    if not len(everywhere):
        poorest = samples[np.count_nonzero(counts > 0, axis=0).argmin()]
        raise ValueError(
            "No gene has reads in every sample, so their depths cannot be compared. "
            f"{quoted(poorest)} has the fewest genes. Leave it out with --ignore, or give "
            "--counts no."
        )
    logs = np.log(np.ascontiguousarray(everywhere.T))
    logs -= logs.mean(axis=0)
    # NumPy sorts with vector instructions, in a third of the time that its median takes.
    logs.sort(axis=1)
    n_genes = len(everywhere)
    return np.exp((logs[:, n_genes // 2] + logs[:, (n_genes - 1) // 2]) / 2)


def _inspected(values: np.ndarray) -> np.ndarray:
    return np.nan_to_num(values[:: 1 + len(values) // _INSPECTED_ROWS])


def _are_whole(values: np.ndarray) -> bool:
    return bool((values == np.rint(values)).all())
