"""The whole job, from counts to figures."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score
from support import real_file

from softmeans import TableModel, cluster_table


def score(experiment, labels):
    planted = experiment.truth >= 0
    return adjusted_rand_score(experiment.truth[planted], labels[planted])


def test_counts_and_a_sheet_give_patterns_figures_and_lists(run, experiment):
    result = run("cluster", experiment.counts, "--samples", experiment.sheet)
    summary, labels, truth = result.summary(), result.csv()["cluster"].to_numpy(), experiment.truth
    assert (summary["n_clusters"], summary["confidence"]) == (4, "clear")
    np.testing.assert_array_equal(labels[truth >= 0], truth[truth >= 0] + 1)
    assert np.mean(labels[truth == -1] == 0) > 0.85
    assert "50 genes reaching 10 normalised reads in fewer than 2 samples" in result.stderr
    assert summary["n_core"] >= 400 > 100 * summary["n_core_shuffled"]
    assert np.corrcoef(list(summary["size_factors"].values()), experiment.depths)[0, 1] > 0.99
    assert result.csv("centers").columns[1:8:3] == ["wt 0 h", "wt 4 h", "ko 0 h"]

    def genes(name):
        return (result.folder / "gene_lists" / f"{name}.txt").read_text().splitlines()

    ids = np.array([f"ENSG{i:011}" for i in range(len(truth))])
    assert genes("background") == ids[truth != -2].tolist()
    assert sorted(genes("cluster_2")) == ids[labels == 2].tolist()
    assert genes("cluster_2_core") == genes("cluster_2")[: len(genes("cluster_2_core"))]
    for figure in ("panels", "heatmap"):
        assert (result.folder / f"{figure}.pdf").read_bytes().startswith(b"%PDF")
        assert ">Time (h)<" in (result.folder / f"{figure}.svg").read_text("utf-8")
    assert "when shuffled" in (result.folder / "report.html").read_text("utf-8")


def test_without_a_sheet_the_centres_do_not_follow_depth(experiment):
    counts = experiment.counts.filter(experiment.truth >= 0)
    # The depths are shuffled, since one pattern does rise with time.
    rng = np.random.default_rng(0)
    depths = rng.permutation(experiment.depths)
    thinned = rng.binomial(counts[:, 1:].to_numpy(), depths / experiment.depths / 15)
    counts = pl.DataFrame(thinned, experiment.names)
    truth = experiment.truth[experiment.truth >= 0]
    normalised, raw = (cluster_table(counts, 4, profiles=True, counts=c) for c in (True, False))

    def following(result):
        return np.corrcoef(depths, result.centers[:, 1:].to_numpy())[0, 1:]

    assert adjusted_rand_score(truth, normalised.labels) > 0.9
    assert np.abs(following(normalised)).max() < 0.4 < following(raw).min()
    assert any("look like replicates" in note for note in normalised.notes)


@pytest.mark.parametrize("n_clusters", [4, None])
def test_without_replicates_flat_genes_are_set_aside(experiment, n_clusters):
    counts = experiment.counts.select("gene", "^wt_.*_r1$")
    result = cluster_table(counts, n_clusters, profiles=True)
    assert score(experiment, result.labels) > 0.9
    assert np.mean(result.labels[experiment.truth == -1] == -1) > 0.6
    assert result.findings.timeline.times == (0, 1, 2, 4, 8, 24)
    assert result.model.predict(counts).equals(result.columns)


def test_no_gene_is_set_aside_where_all_change():
    rng, truth = np.random.default_rng(0), np.arange(900) % 6
    logs = 2 * np.eye(6)[truth] + rng.normal(0, 0.25, (900, 6))
    counts = rng.poisson(rng.lognormal(6, 1, (900, 1)) * 2**logs)
    np.testing.assert_array_equal(cluster_table(counts, profiles=True).labels, truth)


def test_predict_repeats_the_preparation(experiment, tmp_path):
    result = cluster_table(experiment.counts, 4, samples=experiment.sheet, out=tmp_path)
    model, expected = TableModel.load(tmp_path / "model.json"), result.columns
    assert model.predict(experiment.counts.select(reversed(experiment.counts.columns))).equals(
        expected
    )
    # One cluster's genes would give wrong size factors of their own.
    chosen = experiment.truth == 1
    np.testing.assert_allclose(
        model.predict(experiment.counts.filter(chosen)), expected.filter(chosen), 1e-5
    )
    deeper = experiment.counts.with_columns(pl.col("^wt_4h.*$") * 20)
    assert score(experiment, model.predict(deeper)["cluster"].to_numpy()) == 1


@pytest.mark.parametrize("header", ["", "gene\n", "rank,symbol\n"])
def test_a_gene_list_restricts_the_run(experiment, tmp_path, header):
    wanted = np.isin(experiment.truth, [0, 3])
    symbols = np.array([f"Abc{i}" for i in range(len(wanted))])
    counts = experiment.counts.with_columns(symbol=symbols)
    lines = [f"{'7,' * header.count(',')}{name.upper()}\n" for name in [*symbols[wanted], "Nope"]]
    (tmp_path / "list.txt").write_text(header + "".join(lines))
    result = cluster_table(counts, samples=experiment.sheet, genes=tmp_path / "list.txt")
    np.testing.assert_array_equal(result.labels, np.where(wanted, experiment.truth // 3, -1))
    assert "Of the gene list, the table lacks 1 name: NOPE." in result.notes
    assert result.model.predict(counts).equals(result.columns)


def test_a_gene_list_may_be_names_and_must_match(experiment):
    names = [f"ensg{i:011}" for i in np.flatnonzero(experiment.truth >= 0)]
    result = cluster_table(experiment.counts, 4, genes=names)
    np.testing.assert_array_equal(result.labels >= 0, experiment.truth >= 0)
    with pytest.raises(ValueError, match=r"names no gene .* like TP53, .* like ENSG00000000000"):
        cluster_table(experiment.counts, genes=["TP53"])


def test_annotations_and_summary_rows_change_nothing(experiment):
    rng, n_genes = np.random.default_rng(0), len(experiment.counts)
    counts = experiment.counts.select("gene", "^wt_(0|2|24)h_r1$")
    starts = rng.integers(1, 5000, n_genes)
    annotated = counts.with_columns(
        Chr=rng.integers(1, 23, n_genes), Start=starts, End=starts + 900, Length=starts % 700 + 300
    )
    names = ["__no_feature", "__ambiguous", "N_unmapped"]
    summaries = annotated.head(3).with_columns(pl.col("^wt_2h.*$") * 10**5, gene=pl.Series(names))
    plain, result = (
        cluster_table(t, 3, profiles=True) for t in (counts, annotated.vstack(summaries))
    )
    assert result.columns_used == plain.columns_used
    assert result.summary["size_factors"] == plain.summary["size_factors"]
    np.testing.assert_array_equal(result.labels, [*plain.labels, -1, -1, -1])


@pytest.mark.parametrize("name", ["sample_{}", "STAT3_{}h", "GC_day{}", "logFC_{}h"])
def test_samples_named_like_other_things_are_samples(name):
    counts = np.random.default_rng(0).integers(1000, 90_000, (60, 4))
    names = list(map(name.format, range(4)))
    table = pl.DataFrame(counts, names).insert_column(0, pl.Series("GeneID", counts[:, 0] + 7))
    assert cluster_table(table, 2, profiles=True).columns_used == names


def test_an_empty_sample_is_named(refusal, experiment):
    line = refusal("cluster", experiment.counts.with_columns(ko_2h_r1=0), "--profiles")
    assert "'ko_2h_r1' has the fewest genes" in line


def test_shuffled_yeast_has_almost_no_core():
    path = real_file("mfuzz_yeast_table.txt")
    real = cluster_table(path, 12, profiles=True)
    assert real.labels[0] == -1
    assert real.findings.timeline.times == tuple(range(0, 170, 10))
    values = np.random.default_rng(0).permuted(real.table.values[1:, 1:].to_numpy(), axis=1)
    with pytest.warns(UserWarning, match="fewer patterns than this"):
        shuffled = cluster_table(values, 12, profiles=True)
    assert real.summary["n_core"] > 2000
    assert max(shuffled.summary["n_core"], real.summary["n_core_shuffled"]) < 100
    assert 6 <= cluster_table(path, profiles=True).n_clusters <= 12
    assert cluster_table(values, profiles=True).summary["confidence"] == "none"


def test_a_continuum_is_cut_into_a_usable_number_of_patterns():
    rng = np.random.default_rng(0)
    cycle = np.cos(np.arange(16) * 0.37 - rng.uniform(0, 2 * np.pi, (1000, 1)))
    result = cluster_table(cycle + rng.normal(0, 0.4, cycle.shape), profiles=True)
    assert (5 <= result.n_clusters <= 10, result.summary["confidence"]) == (True, "weak")
    assert (np.diff(result.centers[:, 1:].to_numpy().argmax(axis=1)) >= 0).all()


def test_spikes_are_found_although_shuffling_keeps_them():
    rng, truth = np.random.default_rng(0), np.arange(600) % 6
    result = cluster_table(np.eye(6)[truth] + rng.normal(0, 0.1, (600, 6)), profiles=True)
    np.testing.assert_array_equal(result.labels, truth)
    assert any(note.startswith("Shuffled rows reach a core too") for note in result.notes)


def test_numbered_genes_without_a_core(run, experiment):
    counts = experiment.counts.with_columns(gene=pl.int_range(1050) + 7)
    result = run("cluster", counts, "--profiles", "-k", 4, "--m", 2, "--core", 1)
    assert result.csv("core_members").is_empty()


def test_genes_without_the_option_get_a_hint(run, experiment):
    assert "try --profiles" in run("cluster", experiment.counts[:200, :6]).stdout


def test_the_manuals_planted_patterns_are_all_stable(run, request):
    counts, sheet = (
        request.config.rootpath / f"docs/examples/{n}.csv" for n in ("counts", "samples")
    )
    clusters = run("cluster", counts, "--samples", sheet).summary()["clusters"]
    assert [cluster["trust"] for cluster in clusters] == ["stable"] * 6
