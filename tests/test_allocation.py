"""Any allocation in the core may fail. Nothing leaks when one does, or when a call is stopped."""

import gc
import sys
import threading
import tracemalloc
import warnings
from contextlib import suppress
from functools import partial

import numpy as np
import pytest

import cyclust
from cyclust._bindings.calls import Call
from cyclust._core.runtime.memory import fail_request, requests_left
from cyclust._core.runtime.threads import poll_every
from cyclust._input import cells, options
from cyclust._methods import sampling

from calls import CALLS, PARTITIONS, bits_of
from support import blobs

pytestmark = pytest.mark.filterwarnings("ignore::cyclust.ClusteringWarning")
NEVER = 2**62
STUDIES = "choose_k", "compare", "consensus"


@pytest.fixture(autouse=True, scope="module")
def quick_collections():
    """They look only at what these tests make."""
    gc.collect()
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.fixture(autouse=True)
def watch():
    gc.collect()
    yield
    fail_request(0)


def early_and_late(total, first):
    """All of the first numbers from 1. Later ones mostly repeat the same lines, and are sampled."""
    last = range(max(total - first // 5, 1), total + 1)
    return sorted({*range(1, min(first, total)), *range(1, total, total // first + 1), *last})


def refusing_gaps(call):
    """The functions that make many fits may go on without one, if they warn of it."""

    def strict(X, **options):
        with warnings.catch_warnings(record=True, action="always") as caught:
            result = call(X, **options)
        if any("MemoryError" in str(warning.message) for warning in caught):
            raise MemoryError
        return result

    return strict


def fail_each_request(call, X, first=200):
    fail_request(NEVER)
    expected = bits_of(call(X, n_threads=1))
    total = NEVER - requests_left()
    assert total > 0
    for number in early_and_late(total, first):
        assert fail_request(number) == 0, f"blocks leaked before request {number}"
        with pytest.raises(MemoryError):
            call(X, n_threads=1)
        gc.collect()  # An error that came from another thread refers to itself.
    assert fail_request(0) == 0
    assert bits_of(call(X, n_threads=1)) == expected


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize(("d", "missing"), [(3, 0), (14, 0), (14, 0.03)])
def test_each_failure_is_a_memory_error(name, d, missing):
    call = refusing_gaps(CALLS[name]) if name in STUDIES else CALLS[name]
    fail_each_request(call, blobs(70, d, 3, missing=missing))


@pytest.mark.parametrize("name", [name for name in PARTITIONS if "online" not in name])
def test_failures_over_streamed_rows(name, monkeypatch):
    monkeypatch.setattr(cells, "LARGEST_MAP", 0)
    monkeypatch.setattr(cells, "LARGEST_ARRAY", 0)
    monkeypatch.setattr(sampling, "FEWEST_ROWS", 1)
    monkeypatch.setattr(sampling, "ROWS_PER_CLUSTER", 1)

    def labels(X, n_threads):
        return PARTITIONS[name](X, n_threads=n_threads).labels

    fail_each_request(labels, blobs(200, 3, 3), 100)


@pytest.mark.parametrize(("n", "k"), [(9000, 2), (12, 4)], ids=["from a sample", "last resort"])
def test_failures_in_the_rarer_starts_of_a_mixture(n, k):
    call = partial(cyclust.gaussian_mixture, k=k, covariance="full", n_init=2, max_iter=1, rng=0)
    fail_each_request(call, blobs(n, 2, 2), 300)


def test_a_fit_that_had_no_memory_is_listed():
    X = blobs(70, 3, 3)
    fail_request(20)
    with pytest.warns(cyclust.ClusteringWarning, match="no result for kmeans at k=3 .MemoryError"):
        selection = cyclust.choose_k(X, [2, 3], n_threads=1)
    assert (list(selection.results), list(selection.failures)) == ([2], [3])


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize(("d", "missing"), [(3, 0), (14, 0.03)])
def test_a_call_may_be_stopped_wherever_it_looks(name, d, missing, monkeypatch, request):
    def look(done, total):
        looks[0] += 1
        if looks[0] == number:
            raise KeyboardInterrupt

    interval = poll_every(0)
    request.addfinalizer(lambda: poll_every(interval))
    monkeypatch.setattr(options, "Call", lambda n_threads, _: Call(n_threads, look))
    X, looks, number = blobs(70, d, 3, missing=missing), [0], 0
    expected = bits_of(CALLS[name](X, n_threads=1))
    for number in early_and_late(looks[0], 60):
        looks[0] = 0
        assert fail_request(NEVER) == 0, f"blocks leaked before look {number}"
        with pytest.raises(KeyboardInterrupt):
            CALLS[name](X, n_threads=1)
    assert fail_request(0) == 0
    assert bits_of(CALLS[name](X, n_threads=1)) == expected


@pytest.mark.parametrize("name", CALLS)
def test_repeated_calls_keep_nothing_in_python(name):
    def held_after(repeats):
        for _ in range(repeats):
            CALLS[name](X, n_threads=2)
            fail_request(2)
            with suppress(MemoryError):
                CALLS[name](X, n_threads=1)
            fail_request(0)
        gc.collect()
        arrays = tracemalloc.DomainFilter(True, np.lib.tracemalloc_domain)
        traces = tracemalloc.take_snapshot().filter_traces([arrays]).traces
        return len(traces), len(gc.get_objects()), sys.getrefcount(X), threading.active_count()

    X = blobs(40, 4, 3)
    tracemalloc.start()
    try:
        assert held_after(2) == held_after(3)
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "job",
    [
        lambda X, **options: cyclust.kmeans(X, 2000, **options),
        lambda X, **options: cyclust.fuzzy_cmeans(X, 50, n_init=999, **options),
        lambda X, **options: cyclust.gaussian_mixture(X, 50, n_init=999, **options),
        lambda X, **options: cyclust.som(X, (60, 60), **options),
        lambda X, **options: cyclust.agglomerative(X, linkage="ward", **options),
        lambda X, **options: cyclust.agglomerative(X, linkage="single", **options),
        cyclust.divisive,
        lambda X, **options: cyclust.metrics.silhouette(X, np.arange(len(X)) % 2, **options),
    ],
)
def test_a_stopped_call_leaks_nothing(job):
    def stop(done, total):
        raise TimeoutError

    X = blobs(60_000, 20, 3)
    fail_request(NEVER)
    with pytest.raises(TimeoutError):
        job(X, n_threads=1, progress=stop)
    gc.collect()
    assert fail_request(0) == 0


def test_a_job_that_cannot_fit_is_refused_with_its_size():
    X = np.broadcast_to(np.arange(3_000_000.0)[:, None], (3_000_000, 1))
    with pytest.raises(MemoryError, match=r"\d GiB"):
        cyclust.fuzzy_cmeans(X, 2_000_000)
