"""The one registry of method names, which every command uses. Importing it loads no estimator."""

import pkgutil
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple


class MethodEntry(NamedTuple):
    """``target`` is the ``module:name`` of an estimator class, and ``presets`` its parameters."""

    target: str
    summary: str
    presets: Mapping[str, Any] = MappingProxyType({})


_GAUSSIAN = {"kernel": "gaussian"}

METHODS: dict[str, MethodEntry] = {
    # The fuzzy family
    "fcm": MethodEntry("softmeans:FuzzyCMeans", "Fuzzy c-means: the first one to try"),
    "gk": MethodEntry(
        "softmeans:GustafsonKessel", "Gustafson-Kessel: elongated or tilted clusters"
    ),
    "pcm": MethodEntry(
        "softmeans:PossibilisticCMeans", "Possibilistic c-means: how typical each row is"
    ),
    "pfcm": MethodEntry(
        "softmeans:PossibilisticFuzzyCMeans", "Memberships and typicalities together"
    ),
    "noise": MethodEntry("softmeans:NoiseClustering", "Noise clustering: sets outliers aside"),
    "kfcm": MethodEntry(
        "softmeans:KernelFuzzyCMeans", "Kernel c-means: centres that resist outliers"
    ),
    "kfcm-feature": MethodEntry(
        "softmeans:KernelFuzzyCMeans",
        "Kernel c-means in feature space: rings and curves",
        {"space": "feature"},
    ),
    "t2fcm": MethodEntry(
        "softmeans:Type2FuzzyCMeans", "Type-2 c-means: only clear members move a centre"
    ),
    "kt2fcm": MethodEntry("softmeans:Type2FuzzyCMeans", "Type-2 c-means with a kernel", _GAUSSIAN),
    "ifcm": MethodEntry(
        "softmeans:IntuitionisticFuzzyCMeans", "Intuitionistic c-means: adds a degree of hesitation"
    ),
    "kifcm": MethodEntry(
        "softmeans:IntuitionisticFuzzyCMeans", "Intuitionistic c-means with a kernel", _GAUSSIAN
    ),
    "amc": MethodEntry(
        "softmeans:AttributeCMeans", "Attribute means at m = 2: plays down outliers", {"m": 2}
    ),
    "famc": MethodEntry("softmeans:AttributeCMeans", "Attribute means at any m"),
    "kfamc": MethodEntry("softmeans:AttributeCMeans", "Attribute means with a kernel", _GAUSSIAN),
    "entropy": MethodEntry(
        "softmeans:EntropyCMeans", "Entropy c-means: memberships that fall off like a Gaussian"
    ),
    "fcmedoids": MethodEntry("softmeans:FuzzyCMedoids", "Fuzzy c-medoids: the centres are rows"),
    "cdfkm": MethodEntry(
        "softmeans:FuzzyCMeans",
        "Fuzzy c-means that reuses resting centres' distances",
        {"algorithm": "displacement"},
    ),
    "mcdfkm": MethodEntry(
        "softmeans:FuzzyCMeans",
        "CDFKM, started on a subset",
        {"algorithm": "displacement", "init": "subsets"},
    ),
    "afkm": MethodEntry(
        "softmeans:AgglomerativeFuzzyKMeans", "Agglomerative fuzzy k-means: finds its own k"
    ),
    "merging": MethodEntry(
        "softmeans:ClusterMerging", "Compatible cluster merging: finds its own k"
    ),
    # Crisp methods
}


def make_estimator(name: str, **parameters: Any) -> Any:
    """The estimator registered as ``name``.

    ``n_clusters``, ``random_state`` and ``verbose`` are dropped if it has no use for them. Any
    other parameter that it lacks is an error.
    """
    entry = METHODS.get(name.strip().lower())
    if entry is None:
        raise ValueError(f"There is no method {name!r}. Choose from: {', '.join(METHODS)}.")
    estimator = pkgutil.resolve_name(entry.target)(**entry.presets)
    known = estimator.get_params(deep=False)
    unknown = sorted(parameters.keys() - known.keys() - {"n_clusters", "random_state", "verbose"})
    if unknown:
        raise ValueError(
            f"The method {name!r} has no parameter {unknown[0]!r}. It has: {', '.join(known)}."
        )
    return estimator.set_params(**{key: parameters[key] for key in parameters.keys() & known})
