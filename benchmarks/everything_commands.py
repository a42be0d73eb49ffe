"""Each command as a whole process, beside the script that it replaces."""

import tempfile
from pathlib import Path

import polars as pl
from everything_functions import frames, photograph
from everything_inputs import SIZES, Case, Process
from table import PEER

# isort: split
import clips

PREDICT = """
import pandas as pd, skfuzzy
table = pd.read_csv("table.csv")
u = skfuzzy.cmeans_predict(table.to_numpy().T, table.to_numpy()[:8] + 0.1, 2, 0.005, 1000)[0]
table.join(pd.DataFrame(u.T)).to_csv("peer.csv", index=False)
"""
COMPARE = """
import fcmeans, pandas as pd
from sklearn import cluster, metrics, mixture
X = pd.read_csv("table.csv").to_numpy()
for model in cluster.KMeans(8, n_init=10), mixture.GaussianMixture(8, n_init=3), fcmeans.FCM(
    n_clusters=8), fcmeans.GK(n_clusters=8), fcmeans.KFCM(n_clusters=8):
    model.fit(X)
    metrics.silhouette_score(X, model.predict(X), sample_size=3000)
"""
SEGMENT = """
import numpy as np, skfuzzy
from PIL import Image
pixels = np.asarray(Image.open("photo.png"))
u = skfuzzy.cmeans(pixels.reshape(-1, 3).T, 3, 2, 0.005, 1000, seed=0)[1]
Image.fromarray(u.argmax(axis=0).astype(np.uint8).reshape(pixels.shape[:2])).save("peer.png")
"""
QUANTIZE = """
from PIL import Image
Image.open("photo.png").quantize(16, Image.Quantize.MEDIANCUT, kmeans=1).save("peer.png")
"""
KEYFRAMES = """
import av
from sklearn.cluster import KMeans
pictures = [frame.to_image() for frame in av.open("clip.mp4").decode(video=0)]
for row in KMeans(4).fit_transform([picture.histogram() for picture in pictures]).argmin(axis=0):
    pictures[row].save(f"peer{row}.png")
"""
CLUSTER = "cluster table.csv -k 8 --out fitted"


def write_table(folder, data):
    pl.DataFrame(data.plain).write_csv(folder / "table.csv", float_precision=4)


def write_model(folder, data):
    write_table(folder, data)
    Process(folder, "-m", "softmeans", *CLUSTER.split())()


def write_photograph(folder, data):
    photograph(data).save(folder / "photo.png")


def write_clip(folder, data):
    clips.write_clip(folder / "clip.mp4", frames(data), preset="ultrafast")


def command(line, script, write=None, shapes=SIZES):
    def calls(data):
        with tempfile.TemporaryDirectory() as folder:
            if write:
                write(Path(folder), data)
            ours = Process(folder, "-m", "softmeans", *line.split())
            yield "", ours, Process(folder, "-c", script)

    return Case(calls, shapes)


GROUPS = {
    "commands": {
        "cli-cluster": command(CLUSTER, PEER, write_table, (*SIZES, "wide")),
        "cli-predict": command("predict fitted/model.json table.csv", PREDICT, write_model),
        "cli-compare": command("compare table.csv -k 8", COMPARE, write_table),
        "cli-segment": command("segment photo.png", SEGMENT, write_photograph),
        "cli-quantize": command("quantize photo.png", QUANTIZE, write_photograph),
        "cli-keyframes": command("keyframes clip.mp4", KEYFRAMES, write_clip),
        "cli-methods": command("methods", "import fcmeans.cli", shapes=["usual"]),
    }
}
