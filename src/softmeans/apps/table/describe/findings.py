"""A clustering in words and tables: the verdict, what sets each cluster apart, and example rows."""

import re
from functools import partial

import numpy as np

from softmeans._charts.names import shortened
from softmeans.apps.table.describe.averages import Averages
from softmeans.apps.table.describe.clustering import Clustering
from softmeans.apps.table.describe.exemplars import borderline_rows, row_names, typical_rows
from softmeans.apps.table.options import Job
from softmeans.apps.table.prepare.base import Feature
from softmeans.apps.table.prepare.columns import Columns
from softmeans.apps.table.prepare.profiles.genes import name_genes
from softmeans.apps.table.prepare.profiles.preparation import Profiles
from softmeans.io.tables import Note
from softmeans.io.tables.notes import counted, listed, worded
from softmeans.report.findings import CLEAR_MEMBERSHIP, Findings, Grid, Sample, Verdict
from softmeans.stats.anova import ANOVA_CAVEAT

_MAX_FEATURES, _EXAMPLE_COLUMNS = 40, 6
_FEW_ROWS = 20
_IDLE, _CHANCE = 0.03, 0.01
_HEADLINES = {
    "clear": "{}, clearly separated",
    "weak": "{}, but the evidence is weak",
    "none": "No natural groups: a practical division into {}",
}


def describe(found: Clustering, averages: Averages, notes: list[Note], job: Job) -> Findings:
    preparation, memberships = found.model.preparation, found.assigned.memberships
    features = found.features[: found.n_features]
    findings = Findings(
        found.table.name,
        _verdict(found),
        _facts(found),
        worded(notes),
        job.command,
        sample=_sample(found, features),
        timeline=preparation.design.timeline if isinstance(preparation, Profiles) else None,
        selection=found.selection,
        linkage=getattr(found.model.fitted, "linkage_", None),
    )
    if not found.n_clusters:
        return findings
    findings.effects = averages.effects
    findings.clusters = averages.clusters(is_worded=found.n_clusters > 1 and not findings.timeline)
    f = np.nan_to_num(found.anova.f[: found.n_features])
    telling = np.argsort(-f, kind="stable")[:_MAX_FEATURES]
    findings.centers, findings.carried = averages.grid(np.sort(telling)), averages.carried_grid()
    columns = list(dict.fromkeys(features[j].column for j in telling))[:_EXAMPLE_COLUMNS]
    # A mean of replicates is no column of the table.
    columns = [name for name in columns if name in preparation.names]
    findings.typical = typical_rows(found, columns)
    if found.n_clusters > 1:
        findings.notes += _idle_columns(found, features)
        findings.anova = _anova(found, features, telling)
        findings.borderline = None if memberships is None else borderline_rows(found, columns)
    return findings


def _sample(found: Clustering, features: list[Feature]) -> Sample:
    memberships, preparation = found.assigned.memberships, found.model.preparation
    shares = found.labels if memberships is None else memberships[found.described]
    rows, own_values = found.first_rows[found.described], None
    are_plain = not any(feature.level or feature.date or feature.steps for feature in features)
    if isinstance(preparation, Columns) and len(features) <= 2 and are_plain:
        observed = preparation.observed(found.table.values, found.prepared)
        own_values = np.column_stack([values[rows] for values, _, _ in observed])
    names = [feature.name for feature in features]
    return Sample(
        found.vectors, found.labels, shares, names, partial(row_names, found, rows), own_values
    )


def _verdict(found: Clustering) -> Verdict:
    clusters = counted(found.n_clusters, "cluster")
    if selection := found.selection:
        headline, reason = _HEADLINES[selection.confidence].format(clusters), selection.reason
        is_cloud, preparation = selection.confidence == "none", found.model.preparation
        if is_cloud and found.prepared.n_samples < _FEW_ROWS:
            headline = f"{clusters}, but there are too few rows to tell if they are groups"
        is_series = is_cloud and all(re.search(r"\d", name) for name in preparation.names)
        may_be_profiles = len(preparation.names) > 3 and not isinstance(preparation, Profiles)
        if may_be_profiles and (is_series or name_genes(found.roles.labels)):
            reason += " If each row is a time course, try --profiles."
        return Verdict(headline, reason, selection.confidence)
    if "n_clusters" not in found.model.fitted.get_params():
        return Verdict(clusters, "The method found this number by itself.")
    return Verdict(
        f"{clusters}, as asked",
        "The number was given, not tested. Leave out -k to learn how many groups the data holds.",
    )


def _idle_columns(found: Clustering, features: list[Feature]) -> list[str]:
    """A note on the columns that the clusters explain next to nothing of."""
    table = found.anova
    explained = np.nan_to_num(table.f * table.cluster_df / np.maximum(table.error_df, 1))
    is_telling = (explained > _IDLE) & (table.p_value < _CHANCE)
    telling = {
        feature.column for feature, tells in zip(features, is_telling, strict=False) if tells
    }
    idle = [name for name in found.model.preparation.names if name not in telling]
    if not idle or not telling or isinstance(found.model.preparation, Profiles):
        return []
    if len(telling) == 1 and len(idle) > 1:
        return [
            f"The clusters differ only in {listed([*telling])}. If that is an id, or in larger "
            "units than the rest, see --ignore and --scale."
        ]
    return [f"Much alike in all clusters: {listed(idle)}. To leave them out, use --ignore."]


def _facts(found: Clustering) -> dict[str, str]:
    m, memberships = getattr(found.model.fitted, "m_", None), found.assigned.memberships
    facts = {
        "Rows": f"{found.totals.rows.sum():,}",
        "Columns clustered": f"{len(found.roles.used):,} of {found.table.values.width:,}",
        "Method": found.model.method + (f", m = {m:.4g}" if m else ""),
    }
    if found.silhouette is not None:
        facts["Silhouette"] = f"{found.silhouette:.2f}"
    if memberships is not None and found.n_clusters > 1:
        clear = memberships[found.described].max(axis=1) >= CLEAR_MEMBERSHIP
        facts[f"Membership above {CLEAR_MEMBERSHIP}"] = f"{clear.mean():.0%} of rows"
    if found.roles.weights:
        facts["Weighted by"] = shortened(found.roles.weights)
    if n_unassigned := found.totals.rows[0]:
        facts["In no cluster"] = counted(n_unassigned, "row")
    return facts


def _anova(found: Clustering, features: list[Feature], shown: np.ndarray) -> Grid:
    header = ["Column", "Cluster mean square", "df", "Error mean square", "df", "F", "p"]
    rows = []
    for j in shown:
        *figures, p = (column[j] for column in found.anova)
        rows.append([shortened(features[j].name), *figures, "< 0.001" if p < 0.001 else p])
    caption = f"The larger F, the more a column separates the clusters. {ANOVA_CAVEAT}"
    return Grid("Analysis of variance", header, rows, caption)
