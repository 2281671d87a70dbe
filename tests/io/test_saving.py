import dataclasses
import datetime as dt
import io
import json
import pickle
import uuid
import zipfile
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cyclust
from cyclust.io import load, save

from examples import FITS, example, rows
from support import DATA, FOUR_POINTS, run_python, same_partition

DAYS = pd.date_range("2024-03-29", periods=4)
NAMES = {
    "text": ["NA", "", "β\0\n", "\ud800"],
    "whole": [3, 1, 1, 2**62],
    "real": [0.1, np.nan, np.inf, -0.0],
    "mixed": pd.Index([1, "1", None, 2**80], object),
    "tuples": pd.MultiIndex.from_product([["a", "b"], [1, 2]]),
    "nested": pd.Index([(1, ("a", 2.5)), (), (None,), (True, b"\0")], tupleize_cols=False),
    "days": DAYS,
    "zoned": DAYS.tz_localize("Europe/Paris") + pd.Timedelta(1, "ns"),
    "offset": pd.DatetimeIndex([*DAYS[:3], pd.NaT]).tz_localize(
        dt.timezone(dt.timedelta(hours=-3))
    ),
    "day tuples": pd.MultiIndex.from_arrays([DAYS, DAYS - DAYS[0]]),
    "periods": DAYS.to_period("W"),
    "intervals": pd.interval_range(0.0, 2, 4),
    "categories": pd.CategoricalIndex(list("abab")),
    "nullable": pd.Index(["a", pd.NA, "b", "c"], "string"),
    "numpy": pd.Index([np.float32(0.1), np.int8(2), np.bool_(1), np.datetime64("2020")], object),
    "dates": [dt.date(2020, 1, 2), dt.time(3, 4), dt.timedelta(1, 2, 3), dt.datetime(1, 1, 1)],
    "rare": [
        *(Decimal("1.10"), uuid.UUID(int=7), b"\xff"),
        dt.datetime(2024, 10, 27, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Paris")),
    ],
}


def assert_same(a, b):
    assert type(a) is type(b)
    if dataclasses.is_dataclass(a):
        for field in dataclasses.fields(a):
            assert_same(getattr(a, field.name), getattr(b, field.name))
    elif isinstance(a, np.ndarray):
        assert (a.dtype, a.shape) == (b.dtype, b.shape)
        assert_same(*([x.tolist() if x.dtype == object else x.tobytes() for x in (a, b)]))
    elif isinstance(a, dict):
        assert_same(list(a.items()), list(b.items()))
    elif isinstance(a, list | tuple):
        for x, y in zip(a, b, strict=True):
            assert_same(x, y)
    else:
        assert repr(a) == repr(b)


@pytest.fixture
def path(tmp_path):
    """A saved k-means result."""
    save(example("KMeansResult"), tmp_path / "fit.cyclust")
    return tmp_path / "fit.cyclust"


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[name] = change(members[name])
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def test_every_public_result_has_an_example_and_a_saved_file():
    public = {name for name, value in vars(cyclust).items() if dataclasses.is_dataclass(value)}
    assert public == set(FITS) == {file.name.split(".")[0] for file in (DATA / "saved").iterdir()}


@pytest.mark.parametrize("kind", FITS)
def test_every_result_comes_back_whole(path, kind):
    save(example(kind), path)
    first = path.read_bytes()
    assert_same(load(path), example(kind))
    save(load(path), path)
    assert path.read_bytes() == first


@pytest.mark.parametrize("file", sorted((DATA / "saved").iterdir()), ids=lambda file: file.name)
def test_files_of_earlier_versions_still_work(file):
    result, X = load(file), rows()
    assert repr(result).startswith(f"<{file.name.split('.')[0]}: ")
    if isinstance(result, cyclust.Tree):
        result = result.cut(3)
    assert len(result.to_frame())
    for fit in result.results.values() if hasattr(result, "results") else [result]:
        assert list(fit.row_names) == list(X.index)
        assert not same_partition(fit, np.zeros(len(X))) and fit.labels[0] != fit.labels[-1]
        if hasattr(fit, "predict"):
            np.testing.assert_array_equal(fit.predict(X.iloc[:, ::-1]), fit.labels)


@pytest.mark.parametrize("kind", NAMES)
def test_names_come_back_whole(path, kind):
    # pandas' own type for text cannot hold a lone surrogate.
    names = pd.Index(NAMES[kind], object) if kind == "text" else NAMES[kind]
    X = pd.DataFrame(FOUR_POINTS + np.arange(4), names, names)
    result = cyclust.kmeans(X, 2)
    save(result, path)
    assert_same(load(path), result)


@given(
    st.lists(
        st.recursive(
            st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.datetimes(),
            lambda inner: st.lists(inner, max_size=3).map(tuple),
            max_leaves=5,
        ),
        max_size=5,
    )
)
def test_any_plain_names_come_back_whole(tmp_path_factory, names):
    path = tmp_path_factory.getbasetemp() / "names.cyclust"
    labels = np.zeros(len(names), np.int32)
    result = cyclust.Clustering(labels=labels, k=1, row_names=np.fromiter(names, object))
    save(result, path)
    assert_same(load(path), result)


def test_what_results_share_is_stored_once(path):
    save(example("Selection"), path)
    selection = load(path)
    assert selection.results[2].row_names is selection.results[3].row_names


def test_numpy_alone_can_read_the_arrays(path):
    with np.load(path, allow_pickle=False) as members:
        *shared, result = json.loads(members["cyclust.json"])["shared"]
        centers = members[shared[result["result"][1]["centers"]["shared"]]["array"]]
    np.testing.assert_array_equal(centers, example("KMeansResult").centers)


def test_saving_and_loading_need_no_pandas(path):
    code = f"""
        import sys, cyclust.io
        cyclust.io.save(cyclust.io.load({str(path)!r}), {str(path)!r})
        print("pandas" in sys.modules)
    """
    assert run_python(code) == "False\n"


def test_what_cannot_be_saved_leaves_the_old_file(path):
    old = path.read_bytes()
    with pytest.raises(TypeError, match="not dict"):
        save({"labels": [0]}, path)
    with pytest.raises(TypeError, match="a range .* cannot be saved"):
        save(dataclasses.replace(example("KMeansResult"), seed=range(2)), path)
    assert path.read_bytes() == old and list(path.parent.iterdir()) == [path]


def test_a_file_cut_short_anywhere_is_called_damaged(path):
    whole = path.read_bytes()
    for size in range(0, len(whole), 7):
        path.write_bytes(whole[:size])
        with pytest.raises(ValueError, match=r"fit\.cyclust is damaged or cut short"):
            load(path)


def test_no_changed_byte_gives_another_result(path):
    whole, refused = path.read_bytes(), 0
    for i in range(len(whole)):
        path.write_bytes(whole[:i] + bytes([whole[i] ^ 1 << i % 8]) + whole[i + 1 :])
        try:
            result = load(path)
        except ValueError as error:
            assert str(error).startswith(str(path))
            refused += 1
        else:
            assert_same(result, example("KMeansResult"))
    assert refused > len(whole) / 2


def test_foreign_files_are_told_from_damaged_ones(path):
    arrays = io.BytesIO()
    np.savez(arrays, labels=[0])
    for content in b"gene\ta\n", pickle.dumps(example("Tree")), arrays.getvalue():
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"was not written by cyclust\.save"):
            load(path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"version":1', b'"version":2', "format 2"),
        (b'"inertia"', b'"novelty"', "field 'novelty'"),
        (b'"objects"', b'"novelty"', "kind 'novelty'"),
        (b'"KMeansResult"', b'"ClusteringWarning"', "kind 'ClusteringWarning'"),
        (b'"KMeansResult"', b'"show_config"', "kind 'show_config'"),
        (b'"KMeansResult"', b'"collections.Counter"', "kind 'collections.Counter'"),
    ],
)
def test_what_this_version_does_not_know_is_never_built(path, old, new, message):
    rewrite(path, "cyclust.json", lambda text: text.replace(old, new))
    with pytest.raises(ValueError, match=f"{message}, which cyclust .* does not know.*upgrade"):
        load(path)


def test_a_field_that_an_older_file_lacks_takes_its_default(path):
    rewrite(path, "cyclust.json", lambda text: text.replace(b'"metric":"euclidean",', b""))
    assert_same(load(path), example("KMeansResult"))


def test_pickled_and_oversized_arrays_are_refused(path):
    pickled, oversized = io.BytesIO(), io.BytesIO()
    np.save(pickled, np.array([None]))
    header = {"descr": "<f8", "fortran_order": False, "shape": (2**50,)}
    np.lib.format.write_array_header_1_0(oversized, header)
    for content in pickled, oversized:
        rewrite(path, "0.npy", lambda _, content=content: content.getvalue())
        with pytest.raises(ValueError, match="not a plain array"):
            load(path)
