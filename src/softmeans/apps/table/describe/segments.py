"""What an analyst needs to defend the clusters: their stability, rules, and the alternatives."""

import numpy as np

from softmeans.apps.table.describe.alternatives import find_alternatives
from softmeans.apps.table.describe.clustering import Clustering
from softmeans.apps.table.describe.descriptions import joined
from softmeans.apps.table.describe.resampling import Effort, Refits
from softmeans.apps.table.describe.rules import find_rules
from softmeans.apps.table.options import Job
from softmeans.report.findings import Findings, trust_in

_MAX_DENSITY_ROWS, _MAX_COMPARED_FEATURES = 3_000, 2_000
_EFFORT = Effort(rows=3_000, least_resamples=6, most_resamples=20, most_starts=3)
# Patterns are many and of unequal size, so a plain start often misses one that is there.
_PATTERNS_EFFORT = _EFFORT._replace(most_starts=10)
_MAX_RESAMPLED_CLUSTERS, _MAX_LISTED = 100, 12


def add_segment_findings(found: Clustering, findings: Findings, job: Job) -> None:
    """Complete ``findings.clusters``, and add ``trust`` and ``alternatives``."""
    clusters, effects = findings.clusters, findings.effects
    if effects is None or found.n_clusters < 2:
        return
    for j, rule in enumerate(find_rules(found, effects)):
        clusters[j] = clusters[j]._replace(rule=rule)

    takes_k = "n_clusters" in found.model.fitted.get_params()
    if obstacle := _obstacle(found, job, takes_k):
        findings.trust = f"Stability was not measured, since {obstacle}."
        return
    refits = Refits(found, _PATTERNS_EFFORT if findings.timeline else _EFFORT, job.fitting.seed)
    stability = refits.stability(refits.draw.labels, found.n_clusters)
    findings.trust = _trust(stability)
    for j in np.flatnonzero(np.isfinite(stability[: len(clusters)])).tolist():
        clusters[j] = clusters[j]._replace(stability=float(stability[j]))
    if takes_k and not findings.timeline and found.n_features <= _MAX_COMPARED_FEATURES:
        findings.alternatives = find_alternatives(found, clusters, job.fitting.seed)


def _obstacle(found: Clustering, job: Job, takes_k: bool) -> str | None:
    if job.fitting.classify_only:
        return "the centres were given"
    if found.n_clusters > _MAX_RESAMPLED_CLUSTERS:
        return f"there are over {_MAX_RESAMPLED_CLUSTERS} clusters"
    if not takes_k and found.prepared.n_samples > _MAX_DENSITY_ROWS:
        return f"this method needs all the rows, and there are over {_MAX_DENSITY_ROWS:,}"
    return None


def _trust(stability: np.ndarray) -> str:
    """Which clusters not to rely on, in a sentence or two."""
    if np.isnan(stability).all():
        return "Stability was not measured, since there are too few rows."
    verdicts = np.array([trust_in(own) for own in stability.tolist()])
    findings = {
        "Do not trust {}: other samples of the rows give other clusters.": verdicts == "unstable",
        "Be careful with {}: the pattern comes back in other samples, but many of the rows "
        "change.": verdicts == "doubtful",
    }
    if (verdicts == "unstable").all():
        return "Do not trust these clusters: other samples of the rows give other ones."
    lines = [text.format(_clusters(which)) for text, which in findings.items() if which.any()]
    return " ".join(lines) or "Every cluster comes back when the rows are resampled."


def _clusters(which: np.ndarray) -> str:
    numbers = [str(j + 1) for j in np.flatnonzero(which)]
    if len(numbers) > _MAX_LISTED:
        numbers[_MAX_LISTED - 1 :] = [f"{len(numbers) - _MAX_LISTED + 1} more"]
    return f"cluster{'s' * (len(numbers) > 1)} {joined(numbers)}"
