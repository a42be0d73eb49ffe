"""The tables of SPSS's K-Means Cluster and of its follow-up discriminant analysis."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from softmeans.apps.table.run import Run
from softmeans.crisp.discriminant import Discriminant, discriminant_analysis
from softmeans.report.findings import Findings, Grid


def add_spss_output(run: Run, findings: Findings) -> None:
    """Add the tables to ``findings``, and the posterior probabilities to the assignments."""
    findings.details += _k_means_tables(run)
    offsets, scales = run.model.preparation.units()
    try:
        found = discriminant_analysis(run.prepared.vectors * scales + offsets, run.assigned.labels)
    except ValueError as error:
        findings.notes.append(str(error))
        return
    findings.details += _discriminant_tables(run, found)
    posteriors = np.zeros((len(found.posteriors), run.n_clusters))
    posteriors[:, found.clusters] = found.posteriors
    run.assigned.degrees["posterior"] = posteriors


def _k_means_tables(run: Run) -> list[Grid]:
    estimator, preparation = run.model.estimator, run.model.preparation
    numbers = range(1, run.n_clusters + 1)
    clusters = [f"Cluster {number}" for number in numbers]
    initial = preparation.centers_table(estimator.initial_centers_, estimator)
    passes = range(1, len(estimator.movements_) + 1)
    return [
        _grid("Initial cluster centres", "Column", clusters, initial, initial.values()),
        _grid("Movement of the centres", "Iteration", clusters, passes, estimator.movements_),
        _grid(
            "Distances between final centres",
            "Cluster",
            clusters,
            numbers,
            cdist(run.centers, run.centers),
        ),
    ]


def _discriminant_tables(run: Run, found: Discriminant) -> list[Grid]:
    names = [feature.name for feature in run.model.preparation.features]
    terms, numbers = [*names, "(Constant)"], (found.clusters + 1).tolist()
    clusters = [f"Cluster {number}" for number in numbers]
    functions = [f"Function {j + 1}" for j in range(found.canonical.shape[1])]
    classifiers = np.vstack([found.coefficients.T, found.constants])
    canonical = np.vstack([found.canonical, found.canonical_constants])
    standardized = np.vstack([found.standardized, found.eigenvalues])
    checked = found.cross_validated_confusion
    return [
        _grid("Discriminant classification functions", "Column", clusters, terms, classifiers),
        _grid("Canonical functions", "Column", functions, terms, canonical),
        _grid(
            "Standardised canonical functions",
            "Column",
            functions,
            [*names, "(Eigenvalue)"],
            standardized,
        ),
        _grid("Cases as the functions classify them", "From", clusters, numbers, found.confusion),
        _grid("The same, cross-validated", "From", clusters, numbers, checked),
    ]


def _grid(
    title: str, corner: str, header: Sequence[str], labels: Iterable[Any], rows: Iterable[Any]
) -> Grid:
    cells = [[label, *np.asarray(row).tolist()] for label, row in zip(labels, rows, strict=True)]
    return Grid(title, [corner, *header], cells)
