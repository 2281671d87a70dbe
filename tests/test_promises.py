"""What every function promises about threads, units, awkward input and being stopped."""

import os
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from threadpoolctl import threadpool_limits

import cyclust
from cyclust._bindings.calls import configuration

from calls import CALLS, FURTHER, PARTITIONS, TREES, bits_of, numbers_in, public
from support import blobs, run_python

pytestmark = pytest.mark.filterwarnings("ignore::cyclust.ClusteringWarning")


def test_no_public_computation_is_left_out():
    called = {word for name in CALLS for word in name.split()} | {"agglomerative", "divisive"}
    assert public(cyclust, cyclust.metrics).keys() - called == {"save", "load", "show_config"}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize(("d", "missing", "dtype"), [(4, 0, "f8"), (21, 0, "f4"), (24, 0.03, "f8")])
def test_same_bits_on_any_number_of_threads(name, d, missing, dtype):
    X = blobs(9000 if name in PARTITIONS else 700, d, 3, missing=missing).astype(dtype)
    expected = bits_of(CALLS[name](X, n_threads=1))
    for n_threads in 2, 5:
        assert bits_of(CALLS[name](X, n_threads=n_threads)) == expected


def test_calls_from_several_threads_at_once():
    """Each call runs beside itself and beside its neighbours, on the same array."""
    X = blobs(500, 8, 3)
    names = [name for name in CALLS for _ in range(3)]
    expected = {name: bits_of(call(X)) for name, call in CALLS.items()}
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda name: bits_of(CALLS[name](X, n_threads=2)), names)
    assert [name for name, bits in zip(names, found, strict=True) if bits != expected[name]] == []


@pytest.mark.parametrize("name", PARTITIONS | TREES)
@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (3e70, 0), (1, 1e5)])
def test_units_do_not_matter(name, scale, shift):
    def labels(X):
        result = CALLS[name](X)
        return (result.cut(4) if name in TREES else result).labels

    X = blobs(200, 6, 3)
    np.testing.assert_array_equal(labels(X * scale + shift), labels(X))


@pytest.mark.parametrize("name", [name for name in CALLS if name not in FURTHER])
@settings(max_examples=150)
@given(
    X=arrays(
        float,
        array_shapes(min_dims=2, max_dims=2, max_side=12),
        elements=st.sampled_from([0, 1, -1, 0.1, 7, 1 + 2e-16, 1e-300, 1e30, -1e300, np.nan]),
    )
    | arrays("f4", st.tuples(st.integers(3, 40), st.integers(1, 4)), elements=st.integers(0, 3))
)
def test_awkward_input_gives_a_result_or_a_clear_error(name, X):
    try:
        result = CALLS[name](X)
    except ValueError as error:
        assert type(error) is ValueError
        assert len(str(error).split()) > 3
    else:
        # A table of scores marks what is undefined with NaN.
        assert name == "choose_k" or not any(np.isnan(part).any() for part in numbers_in(result))


def test_global_random_state_is_left_alone():
    before = np.random.get_state()[1:3]  # noqa: NPY002
    cyclust.compare(blobs(60, 4, 3), [2, 3])
    np.testing.assert_equal(np.random.get_state()[1:3], before)  # noqa: NPY002


def test_default_threads_follow_threadpoolctl():
    with threadpool_limits(1, "openmp"):
        assert configuration()["threads"] == 1


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_default_threads_follow_the_affinity():
    code = """
        import os, cyclust
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        cyclust.show_config()
    """
    assert "default threads: 1\n" in run_python(code)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_finishes():
    code = """
        import os, signal
        from calls import CALLS, bits_of
        from support import blobs
        X = blobs(900, 12, 3)
        expected = [bits_of(call(X, n_threads=2)) for call in CALLS.values()]
        if os.fork() == 0:
            signal.alarm(200)
            os._exit([bits_of(call(X, n_threads=2)) for call in CALLS.values()] != expected)
        print(os.wait()[1])
    """
    assert run_python(code).strip() == "0"


@pytest.mark.skipif(os.name != "posix", reason="needs an interval timer")
def test_ctrl_c_ends_jobs_that_would_run_for_minutes():
    code = """
        import signal, numpy as np, cyclust
        X = np.random.default_rng(0).random((300_000, 40), "f4")
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for job in [
            lambda: cyclust.kmeans(X, 5000),
            lambda: cyclust.fuzzy_cmeans(X, 300, m=1.01, init="random", n_init=1000),
            lambda: cyclust.gaussian_mixture(X, 200, n_init=1000),
            lambda: cyclust.som(X, (90, 90), method="online", epochs=1000, tol=0),
            lambda: cyclust.agglomerative(X, linkage="ward"),
            lambda: cyclust.divisive(X),
            lambda: cyclust.metrics.silhouette(X, np.arange(len(X)) % 2),
            lambda: cyclust.consensus(X[:2000], range(2, 50), n_resamples=5000),
        ]:
            signal.setitimer(signal.ITIMER_REAL, 0.3)
            try:
                job()
            except KeyboardInterrupt:
                print("stopped")
    """
    assert run_python(code).split() == ["stopped"] * 8


@pytest.mark.parametrize("name", ["kmeans", "fuzzy_cmeans", "batch som", "ward", "silhouette"])
def test_progress_ends_complete(name, capsys):
    X, reports = blobs(300, 5, 3), []
    CALLS[name](X, progress=lambda done, total: reports.append((done, total)))
    assert reports[-1][0] == reports[-1][1] > 0
    CALLS[name](X, progress=True)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("order", ["cyclust, sklearn.cluster", "sklearn.cluster, cyclust"])
def test_beside_another_user_of_openmp(order):
    code = f"""
        import {order}, numpy as np
        X = np.random.default_rng(0).random((20_000, 8))
        for _ in range(2):
            ours = cyclust.kmeans(X, 5, init=X[:5], refine=False, tol=0)
            theirs = sklearn.cluster.KMeans(5, init=X[:5], tol=0, max_iter=1000).fit(X)
        print((ours.labels == theirs.labels_).all())
    """
    assert run_python(code).strip() == "True"


@pytest.mark.skipif(not find_spec("torch"), reason="needs PyTorch")
@pytest.mark.parametrize("order", ["cyclust, torch", "torch, cyclust"])
def test_beside_pytorch(order):
    code = f"""
        import {order}
        X = torch.rand(20_000, 8, dtype=torch.float64, generator=torch.manual_seed(0))
        for _ in range(2):
            ours = cyclust.kmeans(X, 5, rng=0, n_threads=2)
            theirs = torch.cdist(X, torch.from_numpy(ours.centers)).argmin(1)
        print((ours.labels == theirs.numpy()).all())
    """
    assert run_python(code).strip() == "True"


def test_diana_needs_no_distance_matrix():
    pytest.importorskip("resource")
    growth = run_python("""
        import resource, sys, numpy as np, cyclust
        X = np.random.default_rng(0).normal(size=(12_000, 2))
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        cyclust.divisive(X)
        growth = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
        print(growth * (1 if sys.platform == "darwin" else 1024))
    """)
    assert int(growth) < 12_000**2
