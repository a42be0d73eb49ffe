"""The one registry of method names, which every command uses. Importing it loads no method."""

import pkgutil
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

_NO_PRESETS: Mapping[str, Any] = MappingProxyType({})


class MethodEntry(NamedTuple):
    """``target`` is the ``module:name`` of a class, and ``presets`` are its parameters.

    A class of ``_methods`` needs no scikit-learn. Its estimator is the public name that it shares.
    """

    target: str
    summary: str
    presets: Mapping[str, Any] = _NO_PRESETS

    def make(self) -> Any:
        return pkgutil.resolve_name(self.target)(**self.presets)

    @property
    def capabilities(self) -> Any:
        """What the method takes and gives, with these parameters."""
        return self.make().capabilities


_GAUSSIAN = {"kernel": "gaussian"}
_LIBRARY = "softmeans.crisp.library"


def _core(target: str, summary: str, presets: Mapping[str, Any] = _NO_PRESETS) -> MethodEntry:
    return MethodEntry(f"softmeans._methods.{target}", summary, presets)


def _linkage(name: str, summary: str) -> MethodEntry:
    return MethodEntry(f"{_LIBRARY}.hierarchical:Agglomerative", summary, {"linkage": name})


METHODS: dict[str, MethodEntry] = {
    "auto": _core(
        "auto.model:AutoCluster", "Chooses the kind of cluster and their number: the default"
    ),
    "gmm": _core(
        "mixture.model:MixtureModel", "Mixture model: unequal, tilted clusters and categories"
    ),
    # The fuzzy family
    "gg": _core("mixture.model:GathGeva", "Gath-Geva: fuzzy clusters of any size and tilt"),
    "fcm": _core("cmeans:FuzzyCMeans", "Fuzzy c-means: round clusters of like size"),
    "gk": _core(
        "fuzzy.gustafson_kessel:GustafsonKessel", "Gustafson-Kessel: elongated or tilted clusters"
    ),
    "pcm": _core(
        "fuzzy.possibilistic:PossibilisticCMeans", "Possibilistic c-means: how typical each row is"
    ),
    "pfcm": _core(
        "fuzzy.possibilistic:PossibilisticFuzzyCMeans", "Memberships and typicalities together"
    ),
    "fpcm": _core(
        "fuzzy.fuzzy_possibilistic:FuzzyPossibilisticCMeans",
        "Memberships, and typicalities that share out each cluster",
    ),
    "polynomial": _core(
        "fuzzy.polynomial:PolynomialCMeans", "Polynomial fuzzifier: crisp cores, fuzzy borders"
    ),
    "noise": _core("fuzzy.noise:NoiseClustering", "Noise clustering: sets outliers aside"),
    "kfcm": _core("fuzzy.kernel:KernelFuzzyCMeans", "Kernel c-means: centres that resist outliers"),
    "kfcm-feature": _core(
        "fuzzy.kernel:KernelFuzzyCMeans",
        "Kernel c-means in feature space: rings and curves",
        {"space": "feature"},
    ),
    "t2fcm": _core(
        "fuzzy.type2:Type2FuzzyCMeans", "Type-2 c-means: only clear members move a centre"
    ),
    "kt2fcm": _core("fuzzy.type2:Type2FuzzyCMeans", "Type-2 c-means with a kernel", _GAUSSIAN),
    "ifcm": _core(
        "fuzzy.intuitionistic:IntuitionisticFuzzyCMeans",
        "Intuitionistic c-means: adds a degree of hesitation",
    ),
    "kifcm": _core(
        "fuzzy.intuitionistic:IntuitionisticFuzzyCMeans",
        "Intuitionistic c-means with a kernel",
        _GAUSSIAN,
    ),
    "amc": _core(
        "fuzzy.attribute:AttributeCMeans", "Attribute means at m = 2: plays down outliers", {"m": 2}
    ),
    "famc": _core("fuzzy.attribute:AttributeCMeans", "Attribute means at any m"),
    "kfamc": _core("fuzzy.attribute:AttributeCMeans", "Attribute means with a kernel", _GAUSSIAN),
    "entropy": _core(
        "fuzzy.entropy:EntropyCMeans", "Entropy c-means: memberships that fall off like a Gaussian"
    ),
    "fcmedoids": _core("fuzzy.medoids:FuzzyCMedoids", "Fuzzy c-medoids: the centres are rows"),
    "relational": _core(
        "fuzzy.relational.method:RelationalFuzzyCMeans", "Fuzzy c-means on any dissimilarity"
    ),
    "cdfkm": _core(
        "cmeans:FuzzyCMeans",
        "Fuzzy c-means that reuses resting centres' distances",
        {"algorithm": "displacement"},
    ),
    "mcdfkm": _core(
        "cmeans:FuzzyCMeans",
        "CDFKM, started on a subset",
        {"algorithm": "displacement", "init": "subsets"},
    ),
    "afkm": _core(
        "fuzzy.agglomerative:AgglomerativeFuzzyKMeans",
        "Agglomerative fuzzy k-means: finds its own k",
    ),
    "merging": _core("fuzzy.merging:ClusterMerging", "Compatible cluster merging: finds its own k"),
    # Crisp methods
    "kmeans": _core("kmeans:KMeans", "K-means, as in SPSS's K-Means Cluster"),
    "bisecting": _core(
        "crisp.bisecting:BisectingKMeans", "Bisecting k-means: splits one cluster at a time"
    ),
    "density": _core("crisp.density:DensityKMeans", "K-means that outliers cannot mislead"),
    "isodata": _core("crisp.isodata:ISODATA", "ISODATA: splits and merges to about k clusters"),
    "kmedoids": MethodEntry("softmeans:KMedoids", "K-medoids by FasterPAM: the centres are rows"),
    "pam": MethodEntry("softmeans:KMedoids", "K-medoids by PAM, as in R", {"method": "pam"}),
    "clara": MethodEntry(
        "softmeans:KMedoids", "K-medoids on samples: for large tables", {"method": "clara"}
    ),
    "clarans": MethodEntry(
        "softmeans:KMedoids", "K-medoids by random search", {"method": "clarans"}
    ),
    "kprototypes": _core(
        "crisp.prototypes:KPrototypes", "K-prototypes and k-modes: numbers and categories"
    ),
    "hesitant": MethodEntry(
        "softmeans:HesitantKMeans", "Hesitant fuzzy K-means: several ratings per cell"
    ),
    "ward": _linkage("ward", "Ward's hierarchy: compact clusters"),
    "average": _linkage("average", "Hierarchy by the mean distance between clusters"),
    "complete": _linkage("complete", "Hierarchy by the farthest pair"),
    "single": _linkage("single", "Hierarchy by the nearest pair: follows chains"),
    "direct": _linkage("single", "The direct method, which is single linkage"),
    "centroid": _linkage("centroid", "Hierarchy by the distance between means"),
    "divisive": MethodEntry("softmeans:DivisiveClustering", "DIANA: a hierarchy from the top down"),
    "dbscan": MethodEntry(
        f"{_LIBRARY}.density:DBSCAN", "DBSCAN: any shape, with noise; finds its own k"
    ),
    "optics": MethodEntry(
        f"{_LIBRARY}.density:OPTICS", "OPTICS: like DBSCAN, for unequal densities"
    ),
    "meanshift": MethodEntry(
        f"{_LIBRARY}.mean_shift:MeanShift", "Mean shift: a cluster per peak of density"
    ),
    "grid": MethodEntry(
        "softmeans:GridClustering", "Dense grid cells, in up to 6 columns; finds its own k"
    ),
    "variables": MethodEntry(
        "softmeans:VariableClustering", "R-type: groups the columns, not the rows"
    ),
}


def make_estimator(name: str, **parameters: Any) -> Any:
    """The estimator registered as ``name``.

    ``n_clusters``, ``random_state`` and ``verbose`` are dropped if it has no use for them, and
    so is a Euclidean ``metric``. Any other parameter that it lacks is an error.
    """
    return as_estimator(make_method(name, **parameters))


def as_estimator(method: Any) -> Any:
    """The scikit-learn estimator with the parameters of ``method``, fitted if that is."""
    if hasattr(method, "__sklearn_tags__"):
        return method
    estimator = pkgutil.resolve_name(f"softmeans:{type(method).__name__}")()
    vars(estimator).update(vars(method))
    return estimator


def make_method(name: str, **parameters: Any) -> Any:
    """The same as ``make_estimator``, without scikit-learn's interface where a method can be."""
    entry = METHODS.get(name.strip().lower())
    if entry is None:
        raise ValueError(f"There is no method {name!r}. Choose from: {', '.join(METHODS)}.")
    method = entry.make()
    known = method.get_params(deep=False)
    if isinstance(metric := parameters.get("metric"), str):
        parameters["metric"] = metric.strip().lower()
        if "metric" not in known and parameters.pop("metric") != "euclidean":
            raise ValueError(
                f"The method {name!r} cannot use the metric {metric!r}. These take any metric: "
                "kmedoids, pam, clara, clarans, fcmedoids, relational, average, complete, single, "
                "divisive, dbscan, optics."
            )
    unknown = sorted(parameters.keys() - known.keys() - {"n_clusters", "random_state", "verbose"})
    if unknown:
        raise ValueError(
            f"The method {name!r} has no parameter {unknown[0]!r}. It has: {', '.join(known)}."
        )
    return method.set_params(**{key: parameters[key] for key in parameters.keys() & known})
