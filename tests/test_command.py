import json
import shlex

import matplotlib.image
import numpy as np
import pandas as pd
import pytest

from cyclust import choose_k, io, preprocess
from cyclust.__main__ import main

from support import DATA, R, classes, run_python, same_partition, table

SPELLMAN = DATA / "spellman.tsv.gz"


@pytest.fixture
def run(capsys):
    def call(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as exit:
            status = exit.code
        return status, *capsys.readouterr()

    return call


@pytest.fixture
def counts(tmp_path):
    """Two sets of genes, up in opposite halves of samples that were sequenced to unequal depths."""
    rng = R(0)
    fold = np.repeat([[8, 8, 8, 1, 1, 1], [1, 1, 1, 8, 8, 8]], 40, 0)
    reads = rng.poisson(fold * rng.uniform(20, 200, (80, 1)) * [1, 30, 1, 30, 1, 30])
    frame = pd.DataFrame(reads, [f"g{i}" for i in range(80)], list("abcdef"))
    frame.loc["=silent"], frame.loc["rare"] = 0, [0, 1, 0, 0, 2, 0]
    frame.to_csv(tmp_path / "counts.csv")
    return tmp_path / "counts.csv"


def read(path):
    return pd.read_csv(path, sep="\t", index_col=0)


def test_spellman_from_file_to_figures(run, tmp_path):
    status, out, err = run(SPELLMAN, "-o", tmp_path, "-k", "2-6")
    X = preprocess.standardize(preprocess.filter_rows(table("spellman"), max_missing=0.25))
    expected = choose_k(X, range(2, 7), rng=0)
    assert (status, err) == (0, "")
    assert (
        f"Chosen k: {expected.k}\nCluster sizes: {str(expected.result.sizes.tolist())[1:-1]}" in out
    )
    assert read(tmp_path / "assignments.tsv")["cluster"].tolist() == expected.result.labels.tolist()
    np.testing.assert_allclose(read(tmp_path / "criteria.tsv"), expected.to_frame())
    np.testing.assert_array_equal(
        io.load(tmp_path / "clusters.cyclust").labels, expected.result.labels
    )
    assert set(read(tmp_path / "dropped.tsv").index) == set(table("spellman").index) - set(X.index)
    record = json.loads((tmp_path / "settings.json").read_text())
    assert (record["seed"], len(record["methods"])) == (0, 6)
    assert list(read(tmp_path / "methods.tsv")) == record["methods"]
    for name in "heatmap", "profiles", "criteria", "silhouettes", "comparison":
        assert matplotlib.image.imread(tmp_path / f"{name}.png").std() > 0.05


def test_counts_are_not_taken_for_logarithms(run, counts, tmp_path):
    _, out, _ = run(counts, "-o", tmp_path / "out", "-m", "ward")
    assert "raw counts" in out
    assert same_partition(read(tmp_path / "out/assignments.tsv")["cluster"], np.arange(80) // 40)
    assert read(tmp_path / "out/dropped.tsv").index.tolist() == ["'=silent", "rare"]


def test_samples(run, tmp_path):
    options = "--samples", "-k", 2, "--top", 500, "--scale", "center", "-m", "kmeans"
    _, out, _ = run(DATA / "golub.tsv.gz", "-o", tmp_path, *options)
    assert "Dropped 2,551, not among the 500 most variable" in out
    found = pd.crosstab(read(tmp_path / "assignments.tsv")["cluster"], classes("golub"))
    assert found.max(axis=1).sum() >= 35


def test_says_when_it_spares_the_mixture(run, tmp_path):
    X = pd.DataFrame(R(0).normal(size=(600, 100))).rename(index="g{}".format, columns="s{}".format)
    for holes in False, True:
        X.mask(holes & (R(1).random(X.shape) < 0.05)).to_csv(tmp_path / "table.csv")
        _, out, _ = run(tmp_path / "table.csv", "-k", 2, "-m", "kmeans,gaussian_mixture")
        assert ("the mixture had one start" in out) == holes


def test_an_earlier_result_is_replaced_only_on_request(run, counts, tmp_path):
    folder = tmp_path / "out"
    run(counts, "-o", folder, "-k", 2, "-m", "kmeans,average")
    (folder / "notes.txt").write_text("mine")
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    assert run(counts, "-o", folder, "-k", 3)[0] == 1
    assert run(counts, "-o", folder, "-k", 300, "--overwrite")[0] == 1
    assert run(folder / "centers.tsv", "-o", folder, "--overwrite")[0] == 1
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before
    assert run(counts, "-o", folder, "-k", 3, "-m", "kmeans", "--overwrite")[0] == 0
    assert len(read(folder / "centers.tsv")) == 3
    assert (folder / "notes.txt").exists()
    assert not (folder / "comparison.tsv").exists()


ROWS = "a\t1.5\t2.5\t9.5\nb\t7.5\t2.5\t1.5\nc\t1.5\t3.5\t8.5\n"


@pytest.mark.filterwarnings("always::cyclust.ClusteringWarning")
@pytest.mark.parametrize(
    ("text", "remedy", "genes"),
    [
        (ROWS, "--header no", 3),
        ("locus_no x y z\n7157 1.5 2 9\n672 7.5 2 1\n675 1.5 3 8\n", "--ids yes", 3),
        ("id\tx\ty\tz\na\t1,200\t3\t70\nb\t5\t2,000\t9\nc\t1\t4\t800\n", "--thousands ','", 3),
        (f"id\tx\ty\tz\nTIME\t3\t1\t2\n{ROWS}", "--keep 'TIME'", 4),
    ],
)
def test_a_doubt_about_the_file_names_an_option_that_settles_it(run, tmp_path, text, remedy, genes):
    (tmp_path / "table.txt").write_text(text)
    arguments = tmp_path / "table.txt", "-m", "average", "-k", 2
    assert remedy in run(*arguments)[2]
    status, out, err = run(*arguments, *shlex.split(remedy))
    assert (status, err) == (0, "")
    assert f"Read {genes} genes x 3 samples" in out


@pytest.mark.filterwarnings("always::cyclust.ClusteringWarning")
@pytest.mark.parametrize(
    ("name", "values"),
    [("GC", np.arange(30) * 3), ("pI", np.arange(30) / 2), ("tss", np.arange(30) * 10**6)],
)
def test_an_unknown_annotation_is_doubted_until_it_is_named(run, tmp_path, name, values):
    counts = pd.DataFrame(R(0).poisson(500, (30, 5)), [f"g{i}" for i in range(30)], list("abcde"))
    counts.assign(**{name: values}).to_csv(tmp_path / "table.csv")
    arguments = tmp_path / "table.csv", "-m", "average", "-k", 2
    _, out, err = run(*arguments)
    assert f"Samples: a, b, c, d, e, {name}\n" in out
    assert err.count("warning") == 1
    assert all(part in err for part in (f"column '{name}'", "--ignore", "--keep"))
    assert run(*arguments, "--keep", name)[1:] == (out, "")
    _, out, err = run(*arguments, "--ignore", name)
    assert "Samples: a, b, c, d, e\n" in out
    assert not err


def test_rows_are_ignored_and_a_tab_is_spelled(run, tmp_path):
    (tmp_path / "table.txt").write_text(f"id\tx\ty\tz\n{ROWS}dose\t1\t2\t3\n")
    _, out, _ = run(tmp_path / "table.txt", "-m", "average", "--sep", "\\t", "--ignore-row", "dose")
    assert "Read 3 genes x 3 samples" in out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.tsv"], "absent.tsv"),
        ([SPELLMAN, "-k", "9-2"], "rising range"),
        ([SPELLMAN, "-k", "5000"], "only 760 rows"),
        ([SPELLMAN, "-m", "best"], "kmeans, fuzzy_cmeans"),
        ([SPELLMAN, "-m", "ward", "--metric", "manhattan"], "manhattan"),
        ([SPELLMAN, "--log", "cpm"], "negative|no gene is left"),
        ([SPELLMAN, "--encoding", "utf-9"], "unknown encoding"),
        ([SPELLMAN, "-o", SPELLMAN], "is a file"),
        ([DATA / "faithful.tsv.gz"], "--scale none"),
    ],
)
def test_errors_are_one_line(run, arguments, cause):
    status, _, err = run(*arguments)
    assert status != 0
    assert err.startswith("cyclust: error: ")
    assert err.count("\n") == 1
    assert any(part in err for part in cause.split("|"))


def test_runs_as_a_module_in_any_locale(tmp_path):
    (tmp_path / "table.txt").write_text(f"id\tx\ty\tz\n{ROWS}TNFα\t1\t1\t1\n", "utf-8")
    code = f"""
        import runpy, sys
        sys.argv[1:] = [{str(tmp_path / "table.txt")!r}, "-m", "diana", "-k", "2"]
        runpy.run_module("cyclust", run_name="__main__")
    """
    printed = run_python(code, PYTHONIOENCODING="ascii")
    assert "flat: gene 'TNF\\u03b1'" in printed
    assert "Chosen k: 2" in printed
