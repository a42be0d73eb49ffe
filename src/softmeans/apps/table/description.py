"""A run in words and tables: the verdict, what sets each cluster apart, and example rows."""

import re

import numpy as np

from softmeans.apps.table.averages import Averages
from softmeans.apps.table.exemplars import borderline_rows, typical_rows
from softmeans.apps.table.options import Request
from softmeans.apps.table.preparation import Feature, counted, listed, shortened
from softmeans.apps.table.profiles import Profiles
from softmeans.apps.table.run import DESCRIBED_ROWS, Run
from softmeans.crisp.anova import ANOVA_CAVEAT
from softmeans.report.findings import (
    CLEAR_MEMBERSHIP,
    MAX_CLUSTERS,
    Cluster,
    Findings,
    Grid,
    Sample,
    Verdict,
)

_MAX_FEATURES, _EXAMPLE_COLUMNS = 40, 6
_FEW_ROWS = 20
_IDLE, _CHANCE = 0.03, 0.01
_HEADLINES = {
    "clear": "{}, clearly separated",
    "weak": "{}, but the evidence is weak",
    "none": "No clusters: these rows do not fall into groups",
}


def describe(run: Run, notes: list[str], request: Request) -> Findings:
    preparation, memberships = run.model.preparation, run.assigned.memberships
    features = preparation.features
    shares = run.labels if memberships is None else memberships[run.described]
    findings = Findings(
        run.table.name,
        _verdict(run),
        _facts(run),
        notes,
        request.command,
        sample=Sample(run.vectors, run.labels, shares, [feature.name for feature in features]),
        profiles=isinstance(preparation, Profiles),
        selection=run.selection,
        linkage=getattr(run.model.estimator, "linkage_", None),
    )
    if findings.verdict.confidence == "none" or not run.n_clusters:
        return findings
    averages = Averages(run, as_centers=request.fitting.spss or request.fitting.classify_only)
    findings.effects = averages.effects
    findings.clusters = [
        Cluster(j + 1, size, size / run.sizes.sum(), averages.traits(j))
        for j, size in enumerate(run.sizes[1 : MAX_CLUSTERS + 1].tolist())
    ]
    telling = np.argsort(-np.nan_to_num(run.anova.f), kind="stable")[:_MAX_FEATURES]
    findings.centers = averages.grid(np.sort(telling))
    columns = list(dict.fromkeys(features[j].column for j in telling))[:_EXAMPLE_COLUMNS]
    findings.typical = typical_rows(run, columns)
    if run.n_clusters > 1:
        findings.notes += _idle_columns(run, features)
        findings.anova = _anova(run, features, telling)
        findings.borderline = None if memberships is None else borderline_rows(run, columns)
    return findings


def _verdict(run: Run) -> Verdict:
    clusters = counted(run.n_clusters, "cluster")
    if selection := run.selection:
        headline, reason = _HEADLINES[selection.confidence].format(clusters), selection.reason
        if selection.confidence == "none":
            if len(run.prepared.vectors) < _FEW_ROWS:
                headline = "No clusters found, but there are too few rows to tell"
            reason += (
                f" Every row is in cluster 1. To divide them anyway, try -k {selection.best_split}."
            )
            preparation = run.model.preparation
            is_series = all(re.search(r"\d", name) for name in preparation.names)
            if is_series and len(preparation.names) > 3 and not isinstance(preparation, Profiles):
                reason += " If each row is a time course, try --profiles."
        return Verdict(headline, reason, selection.confidence)
    if "n_clusters" not in run.model.estimator.get_params(deep=False):
        return Verdict(clusters, "The method found this number by itself.")
    return Verdict(
        f"{clusters}, as asked",
        "The number was given, not tested. Leave out -k to learn how many groups the data holds.",
    )


def _idle_columns(run: Run, features: list[Feature]) -> list[str]:
    """A note on the columns that the clusters explain next to nothing of."""
    table = run.anova
    explained = np.nan_to_num(table.f * table.cluster_df / np.maximum(table.error_df, 1))
    is_telling = (explained > _IDLE) & (table.p_value < _CHANCE)
    telling = {feature.column for feature, tells in zip(features, is_telling, strict=True) if tells}
    idle = [name for name in run.model.preparation.names if name not in telling]
    if not idle or not telling or isinstance(run.model.preparation, Profiles):
        return []
    if len(telling) == 1 and len(idle) > 1:
        return [
            f"The clusters differ only in {listed([*telling])}. If that is an id, or in larger "
            "units than the rest, see --ignore and --scale."
        ]
    return [f"Much alike in all clusters: {listed(idle)}. To leave them out, use --ignore."]


def _facts(run: Run) -> dict[str, str]:
    m, memberships = getattr(run.model.estimator, "m_", None), run.assigned.memberships
    facts = {
        "Rows": f"{run.sizes.sum():,}",
        "Columns clustered": f"{len(run.roles.used):,} of {run.table.values.width:,}",
        "Method": run.model.method + (f", m = {m:.4g}" if m else ""),
    }
    if run.silhouette is not None:
        facts["Silhouette"] = f"{run.silhouette:.2f}"
    if memberships is not None and run.n_clusters > 1:
        clear = memberships[run.described].max(axis=1) >= CLEAR_MEMBERSHIP
        facts[f"Membership above {CLEAR_MEMBERSHIP}"] = f"{clear.mean():.0%} of rows"
    if run.sizes[0]:
        facts["In no cluster"] = counted(run.sizes[0], "row")
    return facts


def _anova(run: Run, features: list[Feature], shown: np.ndarray) -> Grid:
    header = ["Column", "Cluster mean square", "df", "Error mean square", "df", "F", "p"]
    rows = []
    for j in shown:
        *figures, p = (column[j] for column in run.anova)
        rows.append([shortened(features[j].name), *figures, "< 0.001" if p < 0.001 else p])
    caption = f"The larger F, the more a column separates the clusters. {ANOVA_CAVEAT}"
    if len(run.vectors) < len(run.prepared.vectors):
        caption += f" It is based on a random sample of {DESCRIBED_ROWS:,} rows."
    return Grid("Analysis of variance", header, rows, caption)
