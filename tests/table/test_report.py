import shutil

import numpy as np
import polars as pl
import pytest
from selenium import webdriver

from softmeans import cluster_table

SCRIPT = "<script>document.title='ran'</script>"
SECTIONS = [
    "The clusters",
    "The picture",
    "With fewer or more clusters",
    "The evidence for the number of clusters",
    "Cluster averages",
    "Typical rows",
    "Borderline rows",
    "Analysis of variance",
    "What was done to the data",
    "To repeat this run",
]


@pytest.fixture(scope="module")
def browser():
    binary, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (binary and driver):
        pytest.skip("chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = binary
    for argument in ("--headless", "--no-sandbox", "--disable-dev-shm-usage"):
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
        yield session


@pytest.mark.parametrize("width", [1280, 360])
def test_the_report_in_a_browser(browser, customers, tmp_path, width):
    names = {"age": "年龄", "income": SCRIPT, "balance": "$5 to $10 " + "W" * 90}
    cluster_table(customers.frame.rename(names), out=tmp_path)
    device = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 600}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", device)
    browser.get((tmp_path / "report.html").as_uri())

    def each(selector, expression):
        script = f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})"
        return browser.execute_script(script, selector)

    assert each("h1", "e.innerText") == ["3 clusters, clearly separated"]
    assert each("h2", "e.innerText") == SECTIONS
    assert each("html", "e.scrollWidth")[0] <= width
    assert each("script, link, img, iframe", "e.tagName") == []
    assert browser.get_log("browser") == []
    assert SCRIPT in each("th", "e.innerText")
    labels = each("svg text", "e.textContent")
    assert {"年龄", "channel=téléphone"} < set(labels)
    assert any(label.startswith("$5 to $10") for label in labels)
    assert min(each("svg", "e.getBoundingClientRect().width")) > 300
    assert min(each("svg text", "e.getBoundingClientRect().height")) > 6
    card_lefts = set(each("article", "e.offsetLeft"))
    assert len(card_lefts) == (1 if width < 600 else 3)


def test_the_report_does_not_grow_with_the_table():
    rng = np.random.default_rng(0)
    long = cluster_table(rng.normal(size=(200_000, 3)), 4, parameters={"tol": 0.1})
    wide = cluster_table(rng.normal(size=(200, 1000)), 60, method="kmeans")
    assert long.summary["anova"][0]["error_df"] == 200_000 - 4
    assert len(long.report()) < 1e6
    assert len(wide.report()) < 1e6


def test_centres_are_shown_as_precisely_as_their_spread_needs(customers):
    frame = pl.DataFrame({"latitude": 52.5 + customers.truth / 100, "age": customers.frame["age"]})
    rows = cluster_table(frame, 3).findings.centers.rows
    assert rows[0][:4] == ["latitude", "52.5000", "52.5100", "52.5200"]


def test_typical_rows_are_complete(customers):
    frame = customers.frame.with_columns(customers.frame["age"].scatter(range(0, 150, 2), None))
    assert all(all(row) for row in cluster_table(frame, 3).findings.typical.rows)


def test_a_cluster_of_nearly_all_rows_is_described_beside_the_others():
    spend = np.random.default_rng(0).normal([100] * 480 + [9000] * 20, 10)
    clusters = cluster_table(pl.DataFrame({"spend": spend}), 2).summary["clusters"]
    assert [c["description"] for c in clusters] == ["Rather low spend", "Very high spend"]
