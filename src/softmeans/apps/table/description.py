"""A run in words and tables: the verdict, what sets each cluster apart, and example rows."""

import numpy as np

from softmeans.apps.table.preparation import Feature, counted, shortened
from softmeans.apps.table.profiles import Profiles
from softmeans.apps.table.run import DESCRIBED_ROWS, Run
from softmeans.crisp.anova import ANOVA_CAVEAT
from softmeans.report.findings import Cluster, Findings, Grid, Sample, Trait, Verdict, readable

# The report stays readable, and small, however many clusters and columns there are.
MAX_CLUSTERS, _MAX_FEATURES = 30, 40
_MAX_TRAITS, _MIN_EFFECT = 4, 0.25
_TYPICAL_ROWS, _BORDERLINE_ROWS, _EXAMPLE_COLUMNS = 3, 10, 6
_CLEAR_MEMBERSHIP = 0.7
_HEADLINES = {
    "clear": "{}, clearly separated",
    "weak": "{}, but the evidence is weak",
    "none": "No clusters: these rows do not fall into groups",
}


def describe(run: Run, notes: list[str], command: str) -> Findings:
    preparation, memberships = run.model.preparation, run.assigned.memberships
    features = preparation.features
    shares = run.labels if memberships is None else memberships[run.described]
    findings = Findings(
        run.table.name,
        _verdict(run),
        _facts(run),
        notes,
        command,
        sample=Sample(run.vectors, run.labels, shares, [feature.name for feature in features]),
        profiles=isinstance(preparation, Profiles),
        selection=run.selection,
        linkage=getattr(run.model.estimator, "linkage_", None),
    )
    if findings.verdict.confidence == "none" or not run.n_clusters:
        return findings
    observed = np.ma.masked_invalid(run.vectors)
    means, deviations = observed.mean(axis=0).filled(0), observed.std(axis=0).filled(0)
    effects = np.nan_to_num(run.centers - means) / np.where(deviations > 0, deviations, np.inf)
    findings.clusters = [
        Cluster(
            j + 1,
            size,
            size / run.sizes.sum(),
            _traits(features, run.centers[j], means, effects[j]),
        )
        for j, size in enumerate(run.sizes[1 : MAX_CLUSTERS + 1].tolist())
    ]
    findings.effects = effects[:MAX_CLUSTERS]
    telling = np.argsort(-np.nan_to_num(run.anova.f), kind="stable")[:_MAX_FEATURES]
    findings.centers = _centers(run, features, np.sort(telling), means)
    columns = list(dict.fromkeys(features[j].column for j in telling))[:_EXAMPLE_COLUMNS]
    findings.typical = _typical(run, columns)
    if run.n_clusters > 1:
        findings.anova = _anova(run, features, telling)
        findings.borderline = None if memberships is None else _borderline(run, columns)
    return findings


def _verdict(run: Run) -> Verdict:
    clusters = counted(run.n_clusters, "cluster")
    if selection := run.selection:
        headline, reason = _HEADLINES[selection.confidence].format(clusters), selection.reason
        if selection.confidence == "none":
            reason += (
                f" Every row is in cluster 1. To divide them anyway, try -k {selection.best_split}."
            )
        return Verdict(headline, reason, selection.confidence)
    if "n_clusters" not in run.model.estimator.get_params(deep=False):
        return Verdict(clusters, "The method found this number by itself.")
    return Verdict(
        f"{clusters}, as asked",
        "The number was given, not tested. Leave out -k to learn how many groups the data holds.",
    )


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
        clear = memberships[run.described].max(axis=1) >= _CLEAR_MEMBERSHIP
        facts[f"Membership above {_CLEAR_MEMBERSHIP}"] = f"{clear.mean():.0%} of rows"
    if run.sizes[0]:
        facts["In no cluster"] = counted(run.sizes[0], "row")
    return facts


def _shown(feature: Feature, value: float) -> str:
    if np.isnan(value):
        return ""
    original = feature.original(value)
    return readable(original) if feature.level is None else f"{original:z.0%}"


def _traits(
    features: list[Feature], center: np.ndarray, means: np.ndarray, effects: np.ndarray
) -> list[Trait]:
    """The largest effects, one a column. A category counts where it is common, not rare."""
    lacking = np.array([feature.level is not None for feature in features]) & (effects < 0)
    traits: dict[str, Trait] = {}
    for j in np.argsort(-np.where(lacking, 0, np.abs(effects)), kind="stable"):
        if len(traits) == _MAX_TRAITS or lacking[j] or abs(effects[j]) < _MIN_EFFECT:
            break
        feature = features[j]
        value, overall = _shown(feature, center[j]), _shown(feature, means[j])
        trait = Trait(shortened(feature.name), value, overall, float(effects[j]))
        traits.setdefault(feature.column, trait)
    return list(traits.values())


def _centers(run: Run, features: list[Feature], shown: np.ndarray, means: np.ndarray) -> Grid:
    centers = np.vstack([run.centers[:MAX_CLUSTERS], means])
    rows = [
        [shortened(features[j].name), *(_shown(features[j], v) for v in centers[:, j])]
        for j in shown
    ]
    if isinstance(run.model.preparation, Profiles):
        caption = "In standard deviations from each row's own mean."
    else:
        caption = "In the table's own units."
    if any(feature.level for feature in features):
        caption += " For a category, its share of the cluster."
    if len(shown) < len(features) or run.n_clusters > MAX_CLUSTERS:
        caption += " This is an extract: centers.csv has all."
    header = ["Column", *(f"Cluster {j}" for j in range(1, len(centers))), "All rows"]
    return Grid("Centres", header, rows, caption)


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


def _typical(run: Run, columns: list[str]) -> Grid:
    labels, distances = run.assigned.labels, run.assigned.distances
    chosen = []
    for j in range(min(run.n_clusters, MAX_CLUSTERS)):
        members = np.flatnonzero(labels == j)
        chosen += members[_smallest(distances[members], _TYPICAL_ROWS)].tolist()
    header, cells = _examples(run, chosen, columns)
    rows = [[labels[i] + 1, *row] for i, row in zip(chosen, cells, strict=True)]
    return Grid("Typical rows", ["Cluster", *header], rows, "The rows nearest to each centre.")


def _borderline(run: Run, columns: list[str]) -> Grid:
    shares = run.assigned.degrees["membership"]
    among = np.arange(len(shares))[run.described][run.labels >= 0]
    second, first = np.sort(shares[among], axis=1)[:, -2:].T
    chosen = among[_smallest(first - second, _BORDERLINE_ROWS)].tolist()
    header, cells = _examples(run, chosen, columns)
    rows = [
        [" or ".join(f"{j + 1} ({shares[i, j]:.0%})" for j in np.argsort(-shares[i])[:2]), *row]
        for i, row in zip(chosen, cells, strict=True)
    ]
    caption = "The rows whose two largest memberships are closest."
    return Grid("Borderline rows", ["Cluster", *header], rows, caption)


def _smallest(values: np.ndarray, count: int) -> np.ndarray:
    found = (
        np.argpartition(values, count)[:count] if len(values) > count else np.arange(len(values))
    )
    return found[np.argsort(values[found])]


def _examples(
    run: Run, samples: list[int], columns: list[str]
) -> tuple[list[str], list[list[str]]]:
    """The samples' own cells, after their labels, or after their row numbers if they have none."""
    rows, names = run.first_rows[samples], [*run.roles.labels, *columns]
    cells = run.table.cells(rows.tolist())[:, names].rows()
    texts = [["" if cell is None else shortened(cell, 40) for cell in row] for row in cells]
    header = [shortened(name, 40) for name in names]
    if run.roles.labels:
        return header, texts
    return ["Row", *header], [[f"{i + 1}", *row] for i, row in zip(rows, texts, strict=True)]
