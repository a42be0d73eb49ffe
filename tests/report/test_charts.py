import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import sparse
from scipy.cluster import hierarchy
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA

from softmeans._charts.axes import Axis
from softmeans._charts.colors import diverging
from softmeans._charts.content import Tree, principal_components
from softmeans._charts.courses import Patterns, Timeline, grid
from softmeans._charts.heat_map import heat_map
from softmeans._charts.pdf import as_pdf
from softmeans._charts.shapes import Picture
from softmeans._charts.svg import as_svg
from softmeans.report.figures import draw_all
from softmeans.report.findings import Cluster, Findings, Sample, Verdict


def findings_of(vectors, labels, *, profiles=False, names=None, **sample):
    names = names or [f"column {j}" for j in range(vectors.shape[1])]
    clusters = [Cluster(j + 1, 1, 0.1, []) for j in range(labels.max() + 1)]
    sample = Sample(vectors, labels, labels, names, **sample)
    verdict = Verdict("", "")
    timeline = Timeline(range(len(names)), names, [""] * len(names)) if profiles else None
    return Findings("", verdict, {}, [], "", clusters, sample=sample, timeline=timeline)


def elements(svg, tag):
    return ElementTree.fromstring(svg).findall(f".//{{*}}{tag}")


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_the_plane_is_scikit_learns(form):
    X = load_digits().data
    points, explained = principal_components(form(X))
    pca = PCA(2, svd_solver="full").fit(X)
    np.testing.assert_allclose(points, pca.transform(X), atol=0.1)
    np.testing.assert_allclose(explained, pca.explained_variance_ratio_, rtol=1e-4)


@pytest.mark.parametrize("n_rows", [2, 30, 31, 200])
def test_the_tree_is_scipys(n_rows):
    merges = hierarchy.linkage(np.random.default_rng(0).normal(size=(n_rows, 2)), "average")
    expected = hierarchy.dendrogram(merges, 30, "lastp", no_plot=True)
    distances, places = np.moveaxis(Tree.of(merges).links, -1, 0)
    np.testing.assert_allclose(distances, expected["dcoord"])
    np.testing.assert_allclose(10 * places + 5, expected["icoord"])


@pytest.mark.parametrize("axis_of", [Axis.of_numbers, Axis.of_amounts])
def test_ticks_say_where_they_stand(axis_of):
    rng = np.random.default_rng(0)
    for _ in range(300):
        size, offset = 10.0 ** rng.integers(-30, 30), rng.choice([0, -3, 52, 1e6])
        values = size * (offset + rng.normal(size=rng.integers(1, 50)) ** rng.choice([0, 1, 9]))
        axis = axis_of(values, "x")
        assert (np.abs(axis.share(values) - 0.5) < 0.5).all()
        assert len(set(axis.labels)) == len(axis.ticks) >= 2
        read = [float(label.replace(",", "")) for label in axis.labels]
        np.testing.assert_allclose(axis.share(read), axis.share(axis.ticks), atol=1e-4)


def test_two_columns_are_mapped_in_their_own_units_and_points_name_their_rows():
    own = np.array([[20, 30_000], [40, 50_000], [60, 90_000], [np.nan, 1]])
    names = np.array(["Ann", "<b>&", "Chen", "Dee"])
    findings = findings_of(
        np.zeros((4, 2)), np.array([0, 1, -1, 0]), own_values=own, row_names=names.take
    )
    svg, caption = draw_all(findings).pictures["map"]
    points = {circle[0].text: float(circle.get("cx")) for circle in elements(svg, "circle")}
    ticks = {text.text: float(text.get("x")) for text in elements(svg, "text")}
    assert points == {
        "Ann\nCluster 1": ticks["20"],
        "<b>&\nCluster 2": ticks["40"],
        "Chen\nNo cluster": ticks["60"],
    }
    assert "Rows with a gap are not drawn" in caption


def test_a_long_tail_gets_a_log_scale():
    amounts = np.random.default_rng(0).lognormal(6, 1.5, 1000)
    axis = Axis.of_amounts([0, *amounts], "spending")
    assert (axis.title, axis.labels) == (
        "spending (log scale)",
        ["0", "10", "100", "1,000", "10,000"],
    )


@pytest.mark.parametrize(("n_columns", "n_clusters"), [(3, 1), (48, 30), (2000, 30)])
def test_the_charts_of_profiles_stay_light(n_columns, n_clusters):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(4_000_000 // n_columns, n_columns))
    vectors[::5, 1] = np.nan
    figures = draw_all(findings_of(vectors, np.arange(len(vectors)) % n_clusters, profiles=True))
    svgs = [figures.pictures["map"].svg, *figures.courses.values()]
    assert len(svgs) == 1 + n_clusters
    assert sum(map(len, svgs)) < 1.2e6
    assert not any("nan" in svg for svg in svgs)


def test_the_report_loads_no_heavy_library():
    heavy = "{'matplotlib', 'scipy', 'sklearn', 'numba'}"
    code = f"import sys, softmeans.report.page; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def two_conditions():
    """Cluster 0 peaks last, and cluster 1 first. The columns are not in order of time."""
    timeline = Timeline(
        [0, 60, 15] * 2, ["0", "60", "15"] * 2, ["野生型"] * 3 + ["Δ<b>"] * 3, "Time"
    )
    labels = np.repeat([0, 1], [300, 100])
    vectors = np.array([[-1, 2, -1] * 2, [2, -1, -1] * 2], float)[labels]
    return Patterns(vectors, labels, np.ones(400), timeline)


def test_panels_stand_in_order_of_their_peaks_on_a_true_axis():
    patterns = two_conditions()
    assert patterns.timeline.by_peak(patterns.vectors[[0, -1]]) == [1, 0]
    svg = as_svg(grid(patterns, patterns.courses([1, 0]), "gene"))
    texts = [(text.text, float(text.get("x"))) for text in elements(svg, "text")]
    titles = [text for text, _ in texts if text.startswith("Cluster")]
    assert titles == ["Cluster 2 (100 genes)", "Cluster 1 (300 genes)"]
    ticks = dict(texts)
    assert (ticks["60"] - ticks["15"]) / (ticks["15"] - ticks["0"]) == pytest.approx(3, 0.01)
    assert {"野生型", "Δ<b>"} < ticks.keys()


def test_the_heat_map_has_a_picture_for_each_condition():
    drawing = heat_map(two_conditions(), [1, 0], 255, 400, 7)
    left, right, _ = (shape for shape in drawing.shapes if isinstance(shape, Picture))
    red, blue = diverging([1, -0.5])
    assert left.area.right < right.area.left
    np.testing.assert_array_equal(left.pixels[[99, 100]][:, [0, -1]], [[red, blue], [blue, red]])
    assert len(elements(as_svg(drawing), "image")) == 3


def test_the_pdf_has_a_journals_width_and_an_embedded_font():
    patterns = two_conditions()
    pdf = as_pdf(grid(patterns, patterns.courses([1, 0]), "gene"))
    assert b"/MediaBox [ 0 0 510 " in pdf
    assert b"/FontFile2" in pdf
    assert b"Helvetica" not in pdf
    assert b"(Cluster 2 \\(100 genes\\)) Tj" in pdf
