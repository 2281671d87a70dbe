"""A real cluster of worker processes, on loopback."""

import os
import pickle
import signal

import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster, get_task_stream, wait

from cyclust import choose_k, fuzzy_cmeans, gaussian_mixture, kmeans, metrics, som

from support import R, blobs

pytestmark = pytest.mark.filterwarnings("ignore:.*not converged")

X, WEIGHTS = blobs(40_000, 6, 5, missing=0.02), R(0).random(40_000)
START = blobs(40_000, 6, 5)[:6]
LLOYD = {"init": START, "refine": False, "tol": 0, "max_iter": 6}


@pytest.fixture(scope="module")
def client():
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    # The scheduler serves HTTP even without a dashboard: keep that on a free loopback port too.
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, scheduler_kwargs=quiet, **local) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def rows(client):
    rows = da.from_array(X, (10_000, 6)).persist()
    wait(rows)
    return rows


@pytest.mark.parametrize(
    ("method", "options"),
    [
        (kmeans, LLOYD),
        (fuzzy_cmeans, {"init": START, "max_iter": 4}),
        (gaussian_mixture, {"init": START, "max_iter": 4, "tol": 0}),
        (som, {"init": START, "epochs": 4}),
    ],
)
def test_from_the_same_start_it_is_the_fit_in_memory(rows, method, options):
    result, expected = (method(x, 6, sample_weight=WEIGHTS, **options) for x in (rows, X))
    assert isinstance(result.labels, da.Array)
    np.testing.assert_array_equal(result.labels.compute(), expected.labels)
    np.testing.assert_allclose(result.centers, expected.centers, atol=1e-9)
    if hasattr(expected, "memberships"):
        np.testing.assert_allclose(result.memberships.compute(), expected.memberships, atol=1e-9)


def test_seeding_and_the_measures(rows):
    result = kmeans(rows, 5, rng=0, tol=1e-4)
    assert result.inertia < 1.01 * kmeans(X, 5, rng=0).inertia
    labels = result.labels.compute()
    assert metrics.davies_bouldin(rows, result) == pytest.approx(metrics.davies_bouldin(X, labels))
    found = choose_k(rows, 5, criteria="silhouette", sample_size=50, rng=0, tol=1e-4)
    expected = metrics.silhouette(X, labels, sample_size=50, rng=0)
    assert found.scores["silhouette"][0] == pytest.approx(expected)


def test_a_pass_is_one_small_task_for_each_chunk(client, rows, monkeypatch):
    graphs, get = [], Client.get

    def watch(self, graph, keys, **options):
        found = get(self, graph, keys, **options)
        graphs.append(len(pickle.dumps((graph, found))))
        return found

    monkeypatch.setattr(Client, "get", watch)
    with get_task_stream(client) as stream:
        kmeans(rows, 6, sample_weight=WEIGHTS, **LLOYD)
    passes = [task for task in stream.data if task["key"][0].startswith("cyclust")]
    assert len(graphs) == 8  # the check, six updates and the final errors
    assert len(passes) == 4 * len(graphs)
    assert max(graphs) < 20_000 < WEIGHTS.nbytes / 4


def test_a_bad_cell_is_reported_with_its_row(rows):
    rows = rows.copy()
    rows[23_456, 2] = np.inf
    with pytest.raises(ValueError, match="infinite values in row 23456;"):
        kmeans(rows, 5)


def test_a_worker_killed_in_mid_fit_changes_nothing(client, rows):
    expected, killed = kmeans(rows, 6, **LLOYD), []

    def kill_a_holder(done, total):
        if done == 3 and not killed:
            holder = next(iter(client.who_has(rows).values()))[0]
            killed.append(client.run(os.getpid, workers=[holder])[holder])
            os.kill(killed[0], getattr(signal, "SIGKILL", signal.SIGTERM))

    result = kmeans(rows, 6, progress=kill_a_holder, **LLOYD)
    assert killed
    np.testing.assert_array_equal(result.centers, expected.centers)
    np.testing.assert_array_equal(result.labels.compute(), expected.labels.compute())
