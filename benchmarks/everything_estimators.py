"""Every registered method, with its defaults, and the peer of each."""

from functools import partial
from types import SimpleNamespace

import fcmeans
import kmedoids
import numpy as np
from everything_inputs import ANY_K, SHAPES, Case
from kmodes.kprototypes import KPrototypes
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist
from selection import silhouette_loop
from sklearn import cluster, metrics, mixture, neighbors

from softmeans.methods import METHODS, make_estimator

# isort: split
import textbook

squared = partial(cdist, metric="sqeuclidean")


def as_peer(fit):
    """``fit(X, model)`` does the job of our fitted ``model``."""
    return lambda model, _: SimpleNamespace(fit=partial(fit, model=model))


def neighbour_radii(X):
    return neighbors.NearestNeighbors().fit(X[:5000]).kneighbors(X, 21)[0].mean(axis=1)


def density_start(X, k):
    radii = neighbour_radii(X := X[:5000])
    core, centers = X[radii <= np.quantile(radii, 0.75)], [X[radii.argmin()]]
    nearest = np.inf
    while len(centers) < k:
        nearest = np.minimum(nearest, squared(core, centers[-1:])[:, 0])
        centers.append(core[nearest.argmax()])
    return np.array(centers)


def starts(X, model):
    """As many as ours, and of the same kind."""
    if model._start() == "density":
        return [density_start(X, model.n_clusters)]
    return [cluster.kmeans_plusplus(X, model.n_clusters, random_state=s)[0] for s in range(3)]


def alternate(X, centers, rule):
    """A rule in plain NumPy, until the centres rest as ours must."""
    limit = 1e-8 * X.var(axis=0).sum()
    for _ in range(300):
        old, weights = centers, rule(squared(X, centers))[1]
        centers = weights.T @ X / weights.sum(axis=0)[:, None]
        if not np.square(centers - old).sum(axis=1).max() > limit:
            break


def equations(rule, kernel=False):
    """``rule(m, width)`` is built with our fuzzifier, and a cluster's squared radius."""

    def peer(model, data):
        width = squared(data.plain, model.cluster_centers_).min(axis=1).mean()
        plain = rule(getattr(model, "m_", 2), width)
        if kernel:
            plain = textbook.through_kernel(plain, "gaussian", 2 * width**0.5)
        return SimpleNamespace(fit=lambda X: [alternate(X, V, plain) for V in starts(X, model)])

    return peer


def package(estimator):
    return lambda model, data: estimator(n_clusters=data.k, m=model.m_, random_state=0)


def tree(X, k, method):
    return hierarchy.fcluster(hierarchy.linkage(X, method), k, "maxclust")


def linkage(method):
    return as_peer(lambda X, model: tree(X, model.n_clusters, method))


@as_peer
def columns(X, model):
    gaps = 1 - np.abs(np.atleast_2d(np.corrcoef(X.T)))
    tree(gaps[np.triu_indices(len(gaps), 1)], model.n_clusters, "average")


def until_rest(step, X, model):
    """From random memberships, until none of them moves by more than our ``tol``."""
    u = np.random.default_rng(0).dirichlet(np.ones(model.n_clusters), len(X))
    for _ in range(300):
        before, u = u, step(u)
        if np.abs(u - before).max() <= model.tol:
            break


@as_peer
def feature_space(X, model):
    gram = metrics.pairwise.rbf_kernel(X, gamma=0.5 / model.sigma_**2)
    for _ in range(model.n_init):
        until_rest(lambda u: textbook.feature_space(gram, u, model.m_, 1)[1], X, model)


@as_peer
def relational(X, model):
    pairs, rule = cdist(X, X), textbook.fcm(model.m_)
    for _ in range(model.n_init):
        until_rest(lambda u: textbook.nerfcm(pairs, u, rule, model.m_, 1)[0], X, model)


@as_peer
def search(X, model):
    silhouette_loop(X, model.max_clusters, 5000)


@as_peer
def dense_k_means(X, model):
    radii, start = neighbour_radii(X), density_start(X, model.n_clusters)
    lower, upper = np.quantile(radii, [0.25, 0.75])
    cluster.KMeans(len(start), init=start).fit(X[radii <= upper + 3 * (upper - lower)])


@as_peer
def tree_then_k_means(X, model):
    labels = tree(leaves := X[: model.sample_size], model.n_clusters, "centroid")
    start = [leaves[labels == label].mean(axis=0) for label in np.unique(labels)]
    cluster.KMeans(len(start), init=start).fit(X)


class Prototypes(KPrototypes):
    def fit(self, X):
        super().fit(X, categorical=[0])


def k_means(_, data, n_init=1):
    return cluster.KMeans(data.k, n_init=n_init, random_state=0)


def medoids(method):
    @as_peer
    def peer(X, model):
        if len(X) > 20_000:
            raise ValueError("All the pairs would not fit in memory.")
        kmedoids.KMedoids(model.n_clusters, metric="euclidean", method=method, random_state=0).fit(
            X
        )

    return peer


def as_ratings(data):
    """Three ratings from 0 to 1 in each cell. The peer gets them sorted, side by side."""
    cells = data.plain[:, :, None] + np.random.default_rng(0).normal(size=(*data.plain.shape, 3))
    cells = (cells - cells.min()) / np.ptp(cells)
    return data._replace(X=cells, plain=np.sort(cells).reshape(len(cells), -1))


def plane(data):
    return data._replace(X=np.asarray(data.X)[:, :2], plain=data.plain[:, :2].copy())


def with_category(data):
    X = np.column_stack([data.truth % 4, data.plain])
    return data._replace(X=X, plain=X)


def method(name, peer, shapes=tuple(SHAPES), scale=1, prepare=None, **parameters):
    def calls(data):
        data = prepare(data) if prepare else data
        model = make_estimator(name, n_clusters=data.k, random_state=0, **parameters)
        other = peer(model.fit(data.X), data)
        yield "fit", partial(model.fit, data.X), partial(other.fit, data.plain)
        for step in "predict", "predict_proba":
            if hasattr(model, step):
                yield step, partial(getattr(model, step), data.X), applying(step, model, data)

    return Case(calls, shapes, scale)


def applying(step, model, data):
    """The quickest plain way to apply our model."""
    X = data.plain
    if hasattr(model, "coefficients_"):
        return lambda: cdist(X, model.exemplars_) @ model.coefficients_.T
    if hasattr(model, "exemplars_"):
        nearest = neighbors.KNeighborsClassifier(1)
        return lambda: nearest.fit(model.exemplars_, model.exemplar_labels_).predict(X)
    centers = X[: len(model.cluster_centers_)]
    if hasattr(model, "precisions_cholesky_"):
        other = mixture.GaussianMixture(len(centers), covariance_type=model.covariance_type_)
        other.means_, other.weights_ = model.cluster_centers_, model.weights_
        other.precisions_cholesky_ = model.precisions_cholesky_
        return partial(getattr(other, step), X)
    if hasattr(model, "landmarks_"):
        shares = np.ones((len(model.landmarks_), len(centers)))
        return lambda: metrics.pairwise.rbf_kernel(X, model.landmarks_) @ shares
    if step == "predict":
        return lambda: squared(X, centers).argmin(axis=1)
    return lambda: textbook.share(squared(X, centers), getattr(model, "m_", 2))


TYPE2 = lambda m, _: textbook.type2(m)  # noqa: E731
INTUITIONISTIC = lambda m, _: textbook.intuitionistic(m, 0.85)  # noqa: E731
ATTRIBUTE = lambda m, width: textbook.attribute(m, width, "cauchy")  # noqa: E731
# Methods that compare every pair of rows get a twentieth of them.
PAIRS = {"scale": 0.05}


def gaussian_mixture(model, data):
    return mixture.GaussianMixture(data.k, n_init=3, random_state=0)


FUZZY = {
    "fcm": (package(fcmeans.FCM), {}),
    "gk": (package(fcmeans.GK), {"shapes": ANY_K}),
    "pcm": (package(fcmeans.PCM), {}),
    "pfcm": (equations(lambda m, width: textbook.pfcm(m, m, 1, 1, width)), {}),
    "fpcm": (equations(lambda m, _: textbook.fpcm(m, 2)), {}),
    "polynomial": (equations(lambda *_: textbook.polynomial(0.5)), {}),
    "noise": (equations(lambda m, _: textbook.noise(m)), {}),
    "kfcm": (package(fcmeans.KFCM), {}),
    "kfcm-feature": (feature_space, PAIRS | {"shapes": ANY_K}),
    "t2fcm": (equations(TYPE2), {}),
    "kt2fcm": (equations(TYPE2, kernel=True), {}),
    "ifcm": (equations(INTUITIONISTIC), {}),
    "kifcm": (equations(INTUITIONISTIC, kernel=True), {}),
    "amc": (equations(ATTRIBUTE), {}),
    "famc": (equations(ATTRIBUTE), {}),
    "kfamc": (equations(ATTRIBUTE, kernel=True), {}),
    "entropy": (equations(lambda _, width: textbook.entropy(width)), {}),
    "fcmedoids": (package(fcmeans.FCMedoids), {}),
    "relational": (relational, PAIRS | {"shapes": ANY_K}),
    "cdfkm": (package(fcmeans.FCM), {}),
    "mcdfkm": (package(fcmeans.FCM), {}),
    "afkm": (search, {"shapes": ANY_K}),
    "merging": (search, {"shapes": ANY_K}),
}
CRISP = {
    "kmeans": (partial(k_means, n_init=10), {}),
    "bisecting": (
        lambda _, data: cluster.BisectingKMeans(data.k, init="k-means++", n_init=5, random_state=0),
        {},
    ),
    "density": (dense_k_means, {}),
    "isodata": (k_means, {}),
    "kmedoids": (medoids("fasterpam"), PAIRS),
    "pam": (medoids("fastpam1"), PAIRS | {"shapes": ANY_K}),
    # These two are for tables too large to hold all pairs, which their peer does.
    "clara": (medoids("fasterpam"), {"scale": 0.5}),
    "clarans": (medoids("fasterpam"), {"scale": 0.5}),
    "kprototypes": (
        lambda _, data: Prototypes(data.k, n_init=1, random_state=0),
        {"prepare": with_category, "categorical": [0]},
    ),
    "hesitant": (tree_then_k_means, {"prepare": as_ratings}),
    **{
        name: (linkage(METHODS[name].presets["linkage"]), PAIRS)
        for name in ("ward", "average", "complete", "single", "direct", "centroid")
    },
    "divisive": (linkage("average"), PAIRS),
    "dbscan": (
        lambda model, _: cluster.DBSCAN(model.eps_, min_samples=model.min_samples_),
        PAIRS | {"shapes": ANY_K},
    ),
    "optics": (
        lambda model, _: cluster.OPTICS(min_samples=model.min_samples_),
        PAIRS | {"shapes": ANY_K},
    ),
    "meanshift": (
        lambda model, _: cluster.MeanShift(bandwidth=model.bandwidth_, bin_seeding=True),
        {"shapes": ANY_K},
    ),
    "gmm": (gaussian_mixture, {}),
    "gg": (gaussian_mixture, {}),
    "auto": (gaussian_mixture, {}),
    "grid": (k_means, {"shapes": ANY_K, "prepare": plane}),
    "variables": (columns, {"shapes": ANY_K}),
}


assert FUZZY.keys() | CRISP.keys() == METHODS.keys(), "Every method needs a peer."
GROUPS = {
    title: {name: method(name, peer, **options) for name, (peer, options) in table.items()}
    for title, table in (("fuzzy", FUZZY), ("crisp", CRISP))
}
