import csv
import gzip
import os
import stat

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cyclust
from cyclust.io import read_table, write_assignments, write_centers, write_table

from support import THREE_GROUPS, table


def cells(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter="\t"))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out.tsv"


def test_assignments_and_centres_are_read_back(path):
    X = table("spellman")
    result = cyclust.fuzzy_cmeans(X, 3, rng=0)
    write_assignments(result, path)
    expected = result.to_frame().rename_axis("id").astype(float)
    pd.testing.assert_frame_equal(read_table(path), expected, rtol=1e-12)
    write_centers(result, path)
    centers = read_table(path)
    assert list(centers.columns) == list(X.columns) and list(centers.index) == ["0", "1", "2"]
    np.testing.assert_allclose(centers, result.centers, rtol=1e-12)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@given(st.data())
def test_floats_keep_every_bit(tmp_path_factory, dtype, data):
    floats = st.floats(allow_nan=False, width=8 * int(dtype[1]))
    values = np.array(data.draw(st.lists(floats, min_size=1)), dtype)
    path = tmp_path_factory.getbasetemp() / "floats.tsv"
    write_table({"value": values}, path)
    assert np.array([row[0] for row in cells(path)[1:]], dtype).tobytes() == values.tobytes()


@pytest.mark.parametrize("name", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", '"=1"', "-inf"])
def test_no_name_is_a_formula(path, name):
    frame = pd.DataFrame({name: [name]}, pd.Index([name], name=name))
    write_table(frame, path)
    assert cells(path) == [["'" + name.replace("\t", " ")] * 2] * 2
    write_table(frame, path, escape=False)
    assert cells(path) == [[name.replace("\t", " ")] * 2] * 2


def test_a_formula_after_a_comma_stays_in_its_cell(path):
    write_table({"name": ["a,=1", "b; @c", "d, e"]}, path)
    assert path.read_text() == 'name\n"a,=1"\n"b; @c"\nd, e\n'


def test_numbers_and_usual_names_are_left_alone(path):
    names = ["-1", "+2.5e-3", "HLA-DRA", "007", "NA", "β-actin", "5'UTR"]
    write_table({"name": names, "value": [-1.5, -3, 0, 1, 2, 3, 4]}, path)
    assert [row[0] for row in cells(path)[1:]] == names
    assert cells(path)[1][1] == "-1.5"


@given(st.lists(st.text(), min_size=1))
def test_any_text_keeps_the_shape_of_the_table(tmp_path_factory, names):
    path = tmp_path_factory.getbasetemp() / "text.tsv"
    write_table({"name": names, "n": range(len(names))}, path)
    rows = cells(path)[1:]
    assert [row[1:] for row in rows] == [[str(i)] for i in range(len(names))]
    assert len(path.read_text("utf-8").splitlines()) == len(names) + 1
    assert not any(row[0].lstrip().startswith(("=", "@")) for row in rows)


@given(st.lists(st.text(" -a1.:/|_=+@"), min_size=1, max_size=4))
def test_a_name_is_written_alike_whatever_stands_beside_it(tmp_path_factory, names):
    path = tmp_path_factory.getbasetemp() / "beside.tsv"
    write_table({"name": [*names, "é"]}, path)
    expected = path.read_text("utf-8").removesuffix("é\n")
    write_table({"name": names}, path)
    assert path.read_text("utf-8") == expected


def test_frames_with_levels_and_nullable_columns(path):
    index = pd.MultiIndex.from_tuples([("a", 2), ("b", 3)], names=["method", "k"])
    columns = {
        "n": pd.array([1, None], "Int64"),
        "ok": pd.array([True, None], "boolean"),
        "why": pd.array([None, "no"], "string"),
        "day": pd.to_datetime(["2020-01-02", None]).as_unit("s"),
        ("x", 1): [np.inf, np.nan],
    }
    write_table(pd.DataFrame(columns, index), path)
    assert cells(path) == [
        ["method", "k", "n", "ok", "why", "day", "x 1"],
        ["a", "2", "1", "True", "NA", "2020-01-02T00:00:00", "Inf"],
        ["b", "3", "NA", "NA", "no", "NA", "NA"],
    ]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ([[1, 2]], [["id", "0", "1"], ["0", "1.0", "2.0"]]),
        (pd.Series([3], ["g"], name="n"), [["id", "n"], ["g", "3"]]),
        (pl.DataFrame({"g": ["a"], "n": [None]}), [["g", "n"], ["a", "NA"]]),
        ({"n": np.ma.array([1, 2], mask=[0, 1])}, [["n"], ["1"], ["NA"]]),
        ({"gene": [], "reason": []}, [["gene", "reason"]]),
    ],
)
def test_other_kinds_of_table(path, given, expected):
    write_table(given, path)
    assert cells(path) == expected


def test_names_in_an_array_of_bytes_are_written_as_text(path):
    write_table({"name": np.array([b"CLN2", b"=1"])}, path)
    assert cells(path) == [["name"], ["CLN2"], ["'=1"]]


def test_a_selection_is_written_as_its_frame(path):
    selection = cyclust.choose_k(THREE_GROUPS, range(1, 5), rng=0)
    write_table(selection, path)
    np.testing.assert_allclose(read_table(path), selection.to_frame(), rtol=1e-12)


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz"])
def test_the_name_chooses_compression(tmp_path, suffix):
    X = table("mouse")
    write_table(X, tmp_path / f"x.tsv{suffix}")
    assert pd.read_csv(tmp_path / f"x.tsv{suffix}", sep="\t", index_col=0).equals(X)


def test_a_long_table_keeps_every_row(tmp_path):
    write_table({"n": np.arange(300_000)}, tmp_path / "n.gz")
    lines = gzip.decompress((tmp_path / "n.gz").read_bytes()).split()
    assert list(map(int, lines[1:])) == list(range(300_000))


def test_an_interrupted_write_leaves_the_old_file(path):
    class Interrupting:
        def __str__(self):
            raise KeyboardInterrupt

    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_table({"name": ["a", Interrupting()]}, path)
    assert path.read_text() == "old" and os.listdir(path.parent) == [path.name]


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_links_and_permissions_survive(path):
    path.touch(0o600)
    link = path.with_name("link.tsv")
    link.symlink_to(path)
    write_table({"a": [1]}, link)
    assert link.is_symlink() and path.read_text() == "a\n1\n"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_mistakes_are_named(path):
    tree = cyclust.agglomerative(THREE_GROUPS)
    with pytest.raises(TypeError, match=r"tree\.cut"):
        write_assignments(tree, path)
    with pytest.raises(TypeError, match="no centres"):
        write_centers(tree.cut(2), path)
    with pytest.raises(ValueError, match="equally long, but 'b'"):
        write_table({"a": [1], "b": [1, 2]}, path)
    with pytest.raises(ValueError, match="folder"):
        write_table({"a": [1]}, path.parent)
    with pytest.raises(FileNotFoundError, match=r"absent.x\.tsv"):
        write_table({"a": [1]}, path.parent / "absent" / "x.tsv")
    assert not os.listdir(path.parent)
