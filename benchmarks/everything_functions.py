"""The public functions, and the peer of each."""

import io
from functools import partial

import fcmeans
import numpy as np
import pandas as pd
import skfuzzy
from everything_estimators import as_ratings, k_means, squared
from everything_inputs import ANY_K, SIZES, Case
from matplotlib.figure import Figure
from PIL import Image
from scipy.cluster import hierarchy, vq
from scipy.optimize import linear_sum_assignment
from scipy.special import entr
from selection import silhouette_loop
from skimage import data as photographs
from sklearn import decomposition, metrics, mixture, preprocessing

import softmeans
from softmeans import hesitant, plot, validity

# isort: split
import clips
import textbook


def partition(data):
    model = softmeans.FuzzyCMeans(data.k, n_init=1, random_state=0).fit(data.plain)
    return model.labels_, model.predict_proba(data.plain), model.cluster_centers_


def matched(truth, labels):
    table = metrics.cluster.contingency_matrix(truth, labels)
    return table[linear_sum_assignment(table, maximize=True)].sum()


def indices(data):
    X, plain, truth, _ = data
    labels, u, centers = partition(data)
    silhouette = partial(metrics.silhouette_score, plain, labels, sample_size=5000)
    fuzzy = plain, u, centers
    table = {
        "silhouette": ((X, labels), silhouette),
        "fuzzy_silhouette": ((X, u), silhouette),
        "calinski_harabasz": ((X, labels), lambda: metrics.calinski_harabasz_score(plain, labels)),
        "davies_bouldin": ((X, labels), lambda: metrics.davies_bouldin_score(plain, labels)),
        "xie_beni": ((X, u, centers), lambda: fcmeans.xie_beni(*fuzzy)),
        "kwon": ((X, u, centers), lambda: fcmeans.xie_beni(*fuzzy)),
        "fukuyama_sugeno": ((X, u, centers), lambda: fcmeans.fukuyama_sugeno(*fuzzy)),
        "partition_coefficient": ((u,), lambda: np.square(u).sum() / len(u)),
        "modified_partition_coefficient": ((u,), lambda: np.square(u).sum() / len(u)),
        "partition_entropy": ((u,), lambda: entr(u).sum() / len(u)),
        "center_error": (
            (centers, centers),
            lambda: linear_sum_assignment(squared(*[centers] * 2)),
        ),
        "elbow": ((1 / np.arange(1, 11),), None),
        "internal_indices": ((X, labels, u, centers), silhouette),
    }
    for name in "accuracy_rate", "misclassification_count", "jaccard", "dice":
        table[name] = (truth, labels), partial(matched, truth, labels)
    for name, (arguments, peer) in table.items():
        yield name, partial(getattr(validity, name), *arguments), peer


def choosing(data):
    ours = partial(softmeans.select_n_clusters, data.X, random_state=0)
    yield "", ours, partial(silhouette_loop, data.plain, 10, 5000)


def comparing(data):
    def script():
        kinds = fcmeans.FCM, fcmeans.GK, fcmeans.KFCM
        models = [kind(n_clusters=data.k, random_state=0) for kind in kinds]
        for model in *models, k_means(None, data, 10), mixture.GaussianMixture(data.k, n_init=3):
            model.fit(data.plain)
            metrics.silhouette_score(data.plain, data.truth, sample_size=3000)

    yield "", partial(softmeans.compare, data.X, n_clusters=data.k), script


def quantizer(data):
    model, peer = softmeans.VectorQuantizer(random_state=0), k_means(None, data._replace(k=8), 10)
    yield "fit", partial(model.fit, data.X), partial(peer.fit, data.plain)
    yield "encode", partial(model.encode, data.X), partial(vq.vq, data.plain, model.codebook_)
    codes = model.encode(data.X)
    yield "decode", partial(model.decode, codes), lambda: model.codebook_[codes]


def tables(data):
    scaler = preprocessing.StandardScaler().fit(data.plain)

    def script():
        fcmeans.FCM(n_clusters=data.k, random_state=0).fit(scaler.fit_transform(data.plain))

    def applying():
        return pd.DataFrame(textbook.share(squared(scaler.transform(data.plain), centers), 2))

    ours = partial(softmeans.cluster_table, data.X, data.k)
    yield "", ours, script
    centers = data.plain[: data.k]
    yield "predict", partial(ours().model.predict, data.X), applying


def ratings(data):
    cells = as_ratings(data).X.round(2)
    text = [[" ".join(map(str, cell)) for cell in row] for row in cells.tolist()]
    elements = np.sort(cells[:, 0]).tolist()

    def split():
        return np.array([[[float(x) for x in cell.split()] for cell in row] for row in text])

    yield "read_ratings", partial(hesitant.read_ratings, text), split
    yield "holds_ratings", partial(hesitant.holds_ratings, [row[0] for row in text]), None
    yield "format_element", partial(hesitant.format_element, cells[0, 0]), None
    yield "distance", partial(hesitant.distance, *cells[:2]), None
    yield (
        "average",
        partial(hesitant.average, elements),
        lambda: 1 - np.exp(np.log1p(-np.sort(elements)).mean(axis=0)),
    )


def plots(data):
    labels, u, centers = partition(data)
    choice = softmeans.select_n_clusters(data.X, random_state=0)
    tree = hierarchy.linkage(data.plain[: len(u) // 100 + 2], "ward")
    flatten = decomposition.PCA(2).fit_transform
    curve = lambda ax: ax.plot(choice.scores["sse"])  # noqa: E731

    def drawn(draw):
        figure = Figure()
        draw(ax=figure.add_subplot())
        figure.savefig(io.BytesIO())

    table = {
        "memberships": ((data.X, u), lambda ax: ax.scatter(*flatten(data.plain).T, c=labels)),
        "time_courses": ((data.X, u, 0), lambda ax: ax.plot(data.plain[labels == 0].T)),
        "profiles": ((centers,), lambda ax: ax.plot(centers.T)),
        "dendrogram": ((tree,), partial(hierarchy.dendrogram, tree)),
        "elbow": ((choice,), curve),
        "index_curve": ((choice,), curve),
    }
    for name, (arguments, peer) in table.items():
        yield name, partial(drawn, partial(getattr(plot, name), *arguments)), partial(drawn, peer)


def photograph(data):
    """25 pixels for each row."""
    side = round(5 * len(data.plain) ** 0.5)
    return Image.fromarray(photographs.astronaut()).resize((side, side))


def frames(data):
    """Five shots, with a frame for every 40 rows."""
    return np.concatenate([clips.pan(s, len(data.plain) // 200, (320, 180)) for s in "ABCAD"])


def segmenting(data):
    grey = np.asarray(photograph(data).convert("L"))
    peer = partial(skfuzzy.cmeans, grey.reshape(1, -1), 3, 2, 0.005, 1000, seed=0)
    for method in "adaptive", "fcm":
        yield method, partial(softmeans.segment_image, grey, method=method), peer


def quantizing(data):
    picture = photograph(data)
    ours = partial(softmeans.quantize_image, np.asarray(picture))
    yield "", ours, partial(picture.quantize, 16, Image.Quantize.MEDIANCUT, kmeans=1)


def key_frames(data):
    video = frames(data)

    def script():
        histograms = np.array([Image.fromarray(frame).histogram() for frame in video], float)
        k_means(None, data._replace(k=4)).fit(histograms)

    yield "", partial(softmeans.extract_keyframes, video), script


GROUPS = {
    "functions": {
        "validity": Case(indices),
        "select_n_clusters": Case(choosing, ANY_K),
        "compare": Case(comparing, ANY_K),
        "VectorQuantizer": Case(quantizer, ANY_K),
        "cluster_table": Case(tables),
        "ratings": Case(ratings, SIZES, 0.1),
        "plot": Case(plots, SIZES),
        "segment_image": Case(segmenting, SIZES),
        "quantize_image": Case(quantizing, SIZES),
        "extract_keyframes": Case(key_frames, SIZES),
    }
}
