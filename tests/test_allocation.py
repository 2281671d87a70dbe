"""Any allocation in the core may fail. Nothing leaks when one does, or when a call is stopped."""

import gc
from contextlib import suppress

import numpy as np
import pytest

import cyclust
from cyclust._core.runtime.memory import fail_request

from calls import CALLS, bits_of
from support import blobs

pytestmark = pytest.mark.filterwarnings("ignore::cyclust.ClusteringWarning")
NEVER = 2**62


@pytest.fixture(autouse=True)
def watch():
    gc.collect()
    yield
    fail_request(0)


@pytest.mark.parametrize("name", [name for name in CALLS if name not in ("choose_k", "consensus")])
@pytest.mark.parametrize(("d", "missing"), [(3, 0), (14, 0), (14, 0.03)])
def test_each_failure_is_a_memory_error(name, d, missing):
    X = blobs(70, d, 3, missing=missing)
    expected, number = bits_of(CALLS[name](X, n_threads=1)), 0
    while True:
        # Every request at first; later ones repeat the same lines, and are sampled.
        number += 1 + number // 300
        assert fail_request(number) == 0, f"blocks leaked before request {number}"
        with suppress(MemoryError):
            found = bits_of(CALLS[name](X, n_threads=1))
            break
    assert number > 2
    assert found == expected
    assert fail_request(0) == 0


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
