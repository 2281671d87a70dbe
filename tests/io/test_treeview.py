import numpy as np
import pandas as pd
import pytest

import cyclust
from cyclust.io import read_table, write_treeview

from support import FOUR_POINTS, table


def lines(path):
    return [line.split("\t") for line in path.read_text().splitlines()]


def leaves_under(path):
    """For each node of a tree file, its leaves from left to right and its similarity."""
    nodes = {}
    for node, left, right, similarity in lines(path):
        below = [
            nodes[child][0] if child.startswith("NODE") else [child] for child in (left, right)
        ]
        nodes[node] = below[0] + below[1], float(similarity)
    return list(nodes.values())


@pytest.fixture(scope="module")
def X():
    return table("spellman").iloc[:40, :20]


def test_the_three_files_letter_by_letter(tmp_path):
    X = pd.DataFrame({"a": [0, 8, 1], "b": [0, np.nan, 1.5]}, ["x", "y", "z"])
    genes = cyclust.Tree(linkage=[[0, 2, 1, 2], [1, 3, 4, 3]], method="single")
    samples = cyclust.Tree(linkage=[[1, 0, 1.25, 2]], method="average", metric="correlation")
    names = pd.Series({"z": "Z", "x": "X", "y": "Y"})
    cdt, gtr, atr = write_treeview(X, tmp_path / "v1.2", genes, samples, descriptions=names)
    assert (cdt.name, gtr.name, atr.name) == ("v1.2.cdt", "v1.2.gtr", "v1.2.atr")
    assert cdt.read_bytes() == (
        b"GID\tID\tNAME\tGWEIGHT\tb\ta\n"
        b"AID\t\t\t\tARRY1X\tARRY0X\n"
        b"EWEIGHT\t\t\t\t1\t1\n"
        b"GENE1X\ty\tY\t1\t\t8.0\n"
        b"GENE0X\tx\tX\t1\t0.0\t0.0\n"
        b"GENE2X\tz\tZ\t1\t1.5\t1.0\n"
    )
    assert gtr.read_text() == "NODE1X\tGENE0X\tGENE2X\t0.75\nNODE2X\tGENE1X\tNODE1X\t0.0\n"
    assert atr.read_text() == "NODE1X\tARRY1X\tARRY0X\t-0.25\n"


def test_similarities_are_the_correlations_of_the_rows_in_the_table(X, tmp_path):
    tree = cyclust.agglomerative(X, linkage="complete", metric="correlation")
    cdt, gtr = write_treeview(X[::-1], tmp_path / "x.cdt", tree)  # Rows are matched by name.
    written = read_table(cdt, annotations=True)
    correlations = written.values.set_axis(written.genes["GID"]).T.corr()
    nodes = leaves_under(gtr)
    assert nodes[-1][0] == list(written.genes["GID"])
    for leaves, similarity in nodes:
        assert correlations.loc[leaves, leaves].min(axis=None) == pytest.approx(similarity)


@pytest.mark.parametrize("rows", ["none", "tree", "cut", "flat"])
@pytest.mark.parametrize("columns", ["none", "tree", "cut", "flat"])
def test_the_table_is_read_back(X, tmp_path, rows, columns):
    def side(kind, X):
        tree = cyclust.agglomerative(X)
        return {"none": None, "flat": tree.cut(3)}.get(kind, tree), 3 if kind == "cut" else None

    (genes, row_k), (samples, column_k) = side(rows, X), side(columns, X.T)
    files = write_treeview(X, tmp_path / "x", genes, samples, row_k=row_k, column_k=column_k)
    written = read_table(files[0], annotations=True)
    assert written.values.shape == X.shape
    np.testing.assert_array_equal(written.values.loc[X.index, X.columns], X)
    for kind, about, data in (rows, written.genes, X), (columns, written.samples, X.T):
        if kind in ("cut", "flat"):
            groups = about["GROUP"].astype(int)
            assert list(groups[data.index]) == list(cyclust.agglomerative(data).cut(3).labels)
            assert np.count_nonzero(np.diff(groups)) == 2
    if columns in ("tree", "cut"):
        assert leaves_under(files[-1])[-1][0] == list(written.samples["AID"])


@pytest.mark.parametrize("with_tree", [False, True])
def test_a_table_without_names_is_read_back(tmp_path, with_tree):
    X = np.arange(12.0).reshape(4, 3) ** 2
    trees = [cyclust.agglomerative(X), cyclust.agglomerative(X.T)] * with_tree
    written = read_table(write_treeview(X, tmp_path / "x", *trees)[0])
    np.testing.assert_array_equal(written.sort_index().sort_index(axis=1), X)


@pytest.mark.parametrize("linkage", ["ward", "centroid"])
def test_other_heights_are_scaled_to_the_range_of_a_similarity(X, tmp_path, linkage):
    tree = cyclust.agglomerative(X.dropna(), linkage=linkage, metric="correlation")
    similarities = [s for _, s in leaves_under(write_treeview(X.dropna(), tmp_path / "x", tree)[1])]
    assert min(similarities) == 0 and max(similarities) < 1
    assert np.corrcoef(similarities, tree.linkage[:, 2])[0, 1] == pytest.approx(-1)


def test_an_earlier_tree_does_not_outlive_its_table(tmp_path):
    write_treeview(FOUR_POINTS, tmp_path / "x", cyclust.agglomerative(FOUR_POINTS))
    write_treeview(FOUR_POINTS, tmp_path / "x")
    assert [file.name for file in tmp_path.iterdir()] == ["x.cdt"]


def test_no_file_is_replaced_unless_all_can_be(tmp_path):
    (tmp_path / "x.cdt").write_text("old")
    (tmp_path / "x.gtr").mkdir()
    with pytest.raises(ValueError, match="folder"):
        write_treeview(FOUR_POINTS, tmp_path / "x", cyclust.agglomerative(FOUR_POINTS))
    assert (tmp_path / "x.cdt").read_text() == "old" and len(list(tmp_path.iterdir())) == 2


def test_mistakes_are_named(X, tmp_path):
    with pytest.raises(ValueError, match="tree of 40 leaves, but X has 20 columns"):
        write_treeview(X, tmp_path / "x", None, cyclust.agglomerative(X))
    with pytest.raises(TypeError, match="row_k cuts a tree"):
        write_treeview(X, tmp_path / "x", row_k=2)
    with pytest.raises(ValueError, match="descriptions must have shape"):
        write_treeview(X, tmp_path / "x", descriptions=["one"])
