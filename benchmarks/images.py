"""Segmentation beside Atropos, brainextractor and scikit-fuzzy, and quantisation beside Pillow.

Name parts to run only those: brainweb, head, mni, raster, photos, quantize.
"""

import itertools
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data
from skimage.metrics import peak_signal_noise_ratio
from timing import best_time, show

from softmeans import segment_image
from softmeans.apps.quantize import quantize_image
from softmeans.validity import dice

SHARED = Path(__file__).parents[2] / "shared"
BRAINWEB, SCENE = SHARED / "data" / "brainweb_t1_2mm.npz", SHARED / "real" / "littoral.tif"
# From Debian's mricron-data.
HEAD, STRIPPED = (Path(f"/usr/share/mricron/templates/{name}.nii.gz") for name in ("ch2", "ch2bet"))
SCENE_SCRIPT = """
import sys, numpy, rasterio, skfuzzy
with rasterio.open(sys.argv[1]) as scene:
    bands, held, profile = scene.read(), scene.read_masks().all(axis=0), scene.profile
labels = numpy.zeros(held.shape, "uint8")
labels[held] = skfuzzy.cmeans(bands[:, held], 4, 2, 0.005, 1000, seed=0)[1].argmax(axis=0) + 1
with rasterio.open("peer.tif", "w", **profile | {"count": 1, "dtype": "uint8"}) as file:
    file.write(labels, 1)
"""
KMEANS_SCRIPT = """
import sys, numpy, PIL.Image, sklearn.cluster
pixels = numpy.asarray(PIL.Image.open(sys.argv[1]))
labels = sklearn.cluster.KMeans(4, random_state=0).fit_predict(pixels.reshape(-1, 3).astype("f4"))
PIL.Image.fromarray(labels.astype("uint8").reshape(pixels.shape[:2])).save("peer.png")
"""
PILLOW_SCRIPT = """
import sys
from PIL import Image
Image.open(sys.argv[1]).quantize(16, Image.Quantize.MEDIANCUT).save("peer.png")
"""
# Linux counts a parent's memory in its child's peak, so a small process starts the command.
LAUNCHER = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, "
    "capture_output=True); print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def timed(function):
    start = time.perf_counter()
    return function(), time.perf_counter() - start


def brainweb_cases():
    """The mask, the true tissues, and the volume under several fields and noise levels."""
    arrays = np.load(BRAINWEB)
    fractions = np.stack([arrays[name].astype(int) for name in ("csf", "gm", "wm")], axis=-1)
    t1, rng = arrays["t1"].astype(np.float32), np.random.default_rng(0)
    x, y, z = np.meshgrid(*(np.linspace(-1, 1, n) for n in t1.shape), indexing="ij")
    bump = 0.85 + 0.4 * np.exp(-((x - 0.3) ** 2 + (y + 0.3) ** 2 + (z - 0.1) ** 2) / 0.4)

    def rician(volume, deviation=12):
        return np.hypot(
            volume + rng.normal(0, deviation, t1.shape), rng.normal(0, deviation, t1.shape)
        )

    cases = {
        "as given": t1,
        "ramp along x, noise 12": rician(t1 * (1 + 0.2 * x)),
        "ramp along y, noise 12": rician(t1 * (1 + 0.2 * y)),
        "ramp along z, noise 12": rician(t1 * (1 + 0.2 * z)),
        "bump": t1 * bump,
        "bump, noise 12": rician(t1 * bump),
        "noise 25": rician(t1, 25),
    }
    return fractions.sum(axis=-1) >= 128, fractions.argmax(axis=-1), cases


def atropos(volume, mask):
    import ants

    volume, mask = (ants.from_numpy(array.astype(np.float32)) for array in (volume, mask))
    result = ants.atropos(volume, mask, i="kmeans[3]", m="[0.1,1x1x1]", c="[5,0]")
    return result["segmentation"].numpy()


def brainweb():
    if not BRAINWEB.exists():
        print(f"{BRAINWEB.name} is not available.")
        return
    mask, truth, cases = brainweb_cases()
    atropos(cases["as given"][::4, ::4, ::4], mask[::4, ::4, ::4])
    rows = []
    for name, volume in cases.items():

        def ours(volume=volume, **options):
            result = segment_image(volume, 3, mask, **options)
            return result.labels, result.memberships

        def score(labels):
            return dice(truth[mask], labels[mask]).mean()

        theirs, their_time = timed(partial(atropos, volume, mask))
        our_time = best_time(ours)
        row = {"volume": name, "Dice": score(ours()[0]), "no field": score(ours(bias=False)[0])}
        row |= {"plain FCM": score(ours(method="fcm")[0]), "Atropos": score(theirs)}
        rows.append(row | {"s": our_time, "Atropos s": their_time, "ratio": their_time / our_time})
    show("BrainWeb, 2 mm", rows)


def command(*arguments):
    """The best time of a Python process, in a folder of its own."""
    with tempfile.TemporaryDirectory() as folder:
        line = [sys.executable, *arguments]
        return best_time(partial(subprocess.run, line, cwd=folder, check=True, capture_output=True))


def brainextractor(path):
    import nibabel
    from brainextractor import BrainExtractor

    with redirect_stdout(None):
        extractor = BrainExtractor(nibabel.load(path))
        extractor.run()
        return extractor.compute_mask() > 0


def head():
    if BRAINWEB.exists():
        mask, truth, cases = brainweb_cases()
        labels = segment_image(cases["as given"]).labels
        scores = dice(((truth + 1) * mask).ravel(), labels.ravel() + 1)
        print("BrainWeb with its skull: Dice of grey {:.3f}, of white {:.3f}".format(*scores[2:]))
    if not HEAD.exists():
        print(f"{HEAD.name} is not available.")
        return
    stripped, ours = segment_image(STRIPPED), segment_image(HEAD)
    theirs, their_time = timed(partial(brainextractor, HEAD))
    runs = {
        "ch2bet": (stripped.mask, None),
        "segment_image": (ours.mask, best_time(lambda: segment_image(HEAD).memberships)),
        "softmeans segment": (ours.mask, command("-m", "softmeans", "segment", HEAD)),
        "brainextractor, mask only": (theirs, their_time),
    }
    rows = []
    for name, (mask, seconds) in runs.items():
        _, grey, white = segment_image(HEAD, 3, mask).volumes_ml
        overlap = dice(stripped.mask.ravel(), mask.ravel())[1]
        rows.append({"by": name, "mask Dice": overlap, "grey": grey, "white": white, "s": seconds})
    show("ch2, 1 mm, with volumes in mL", rows)


def raster():
    if not SCENE.exists():
        print(f"{SCENE.name} is not available.")
        return
    ours = command("-m", "softmeans", "segment", SCENE, "-k", "4")
    theirs = command("-c", SCENE_SCRIPT, SCENE)
    show(
        "A Landsat scene",
        [{"s": ours, "rasterio and scikit-fuzzy": theirs, "ratio": theirs / ours}],
    )


def mni_template():
    from nilearn import datasets

    return datasets.load_mni152_template(resolution=1)


def mni():
    import skfuzzy

    volume = mni_template().get_fdata()
    voxels = volume[volume > 0][None]
    (centers, *_), their_time = timed(lambda: skfuzzy.cmeans(voxels, 3, 2, 0.005, 1000, seed=0))
    runs = {
        "fcm": lambda: segment_image(volume, 3, method="fcm").labels,
        "fcm, with membership maps": lambda: segment_image(volume, 3, method="fcm").memberships,
        "adaptive, with membership maps": lambda: segment_image(volume, 3).memberships,
    }
    times = {name: best_time(run) for name, run in runs.items()} | {"scikit-fuzzy": their_time}
    show("MNI, 1 mm", [{"method": n, "s": s, "ratio": their_time / s} for n, s in times.items()])
    gap = np.abs(segment_image(volume, 3, method="fcm").centers - np.sort(centers[:, 0])).max()
    print(f"The centres differ by at most {gap:.1g}.")


def photograph(width):
    """With a little sensor noise."""
    pixels = np.asarray(Image.fromarray(data.coffee()).resize((width, width * 2 // 3)))
    noise = np.random.default_rng(0).integers(-6, 7, pixels.shape, np.int16)
    return Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8))


def one_run(folder, *arguments):
    """The seconds and peak gigabytes of a Python process."""
    line = [sys.executable, "-c", LAUNCHER, sys.executable, *arguments]
    kilobytes, seconds = timed(partial(subprocess.check_output, line, cwd=folder))
    return seconds, int(kilobytes) * 1024 / 1e9


def photos():
    jobs = {
        "segment -k 4": (lambda path: segment_image(path, 4).memberships, KMEANS_SCRIPT),
        "quantize": (quantize_image, PILLOW_SCRIPT),
    }
    rows = []
    for width in 600, 1900, 6000:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "photo.jpg")
            photograph(width).save(path, quality=95)
            for name, (function, script) in jobs.items():
                row = {"job": name, "megapixels": width**2 / 1.5e6}
                row["Python, s"] = best_time(partial(function, path), 2)
                ours = one_run(folder, "-m", "softmeans", *name.split(), path)
                theirs = one_run(folder, "-c", script, path)
                rows.append(row | {"command, s": ours[0], "script, s": theirs[0], "GB": ours[1]})
    show("Photographs", sorted(rows, key=lambda row: row["job"], reverse=True))


def quantize():
    median_cut = Image.Quantize.MEDIANCUT
    pixels, rows = data.astronaut(), []
    picture = Image.fromarray(pixels)
    runs = {
        "softmeans": lambda k: quantize_image(pixels, k).rebuilt,
        "octree": lambda k: picture.quantize(k, Image.Quantize.FASTOCTREE).convert("RGB"),
        "median cut": lambda k: picture.quantize(k, median_cut).convert("RGB"),
        "median cut, kmeans=1": lambda k: picture.quantize(k, median_cut, kmeans=1).convert("RGB"),
    }
    for k, (name, run) in itertools.product([16, 256], runs.items()):
        psnr = peak_signal_noise_ratio(pixels, np.asarray(run(k)))
        rows.append({"colours": k, "by": name, "dB": psnr, "s": best_time(partial(run, k))})
    show("Palettes for astronaut", rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (brainweb, head, mni, raster, photos, quantize)}
    for name in sys.argv[1:] or parts:
        parts[name]()
