"""Memory maps and Dask arrays.

``python -m benchmarks.suites.large overhead`` gives the bytes and the time that an iteration costs
on a cluster, and ``... file`` clusters a 12 GB file with 1 GB of memory.
"""

import pickle
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

import cyclust
from benchmarks.data import blobs, shape
from benchmarks.harness import Job

ROWS, COLUMNS, K, STEPS = 20_000_000, 30, 30, 20
CHUNK_ROWS = 500_000


def lloyd(X: Any, start: Any, steps: int = STEPS) -> Any:
    return cyclust.kmeans(X, len(start), init=start, refine=False, max_iter=steps, tol=0)


def fuzzy(X: Any, start: Any, steps: int = 5) -> Any:
    return cyclust.fuzzy_cmeans(X, len(start), m=1.25, init=start, max_iter=steps, tol=0)


def mixture(X: Any, start: Any, steps: int = 5, covariance: str = "diag") -> Any:
    options = {"covariance": covariance, "max_iter": steps, "tol": 0}
    return cyclust.gaussian_mixture(X, len(start), init=start, **options)


def som(X: Any, start: Any, steps: int = 10) -> Any:
    return cyclust.som(X, len(start), init=start, epochs=steps, tol=0)


def error_of(X: Any, centers: Any) -> float:
    return float(lloyd(X, centers, 0).inertia)


@contextmanager
def local_cluster(n_workers: int = 2) -> Iterator[Any]:
    from distributed import Client, LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": None}
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=n_workers, threads_per_worker=1, scheduler_kwargs=quiet, **local
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def read_rows(path: Path, first: int, count: int) -> Any:
    return np.array(np.load(path, mmap_mode="r")[first : first + count])


def persisted(path: Path, n: int, chunk_rows: int) -> Any:
    """The first n rows of a file, in the workers' memory."""
    import dask
    import dask.array as da
    from distributed import wait

    chunks = (dask.delayed(read_rows)(path, first, chunk_rows) for first in range(0, n, chunk_rows))
    X = da.concatenate([da.from_delayed(c, (chunk_rows, COLUMNS), "f4") for c in chunks]).persist()
    wait(X)
    return X


def minibatch(X: Any) -> Any:
    """With large batches: at the default size it takes several times as long."""
    from sklearn.cluster import MiniBatchKMeans

    return MiniBatchKMeans(K, random_state=0, batch_size=2**16).fit(X).cluster_centers_


def dask_ml(X: Any, **options: Any) -> Any:
    from dask_ml.cluster import KMeans

    return KMeans(K, random_state=0, **options).fit(X).cluster_centers_


def beside_memory(
    name: str, fit: Callable[..., Any], n: int, file: Callable[[], Path]
) -> Iterator[Job]:
    def data(threaded: bool) -> tuple[Any, Any]:
        mapped = np.load(file(), mmap_mode="r")[:n]
        X = np.array(mapped)
        if not threaded:
            return mapped, X
        import dask.array as da

        def chunk(block_id: Any = None) -> Any:
            return X[block_id[0] * CHUNK_ROWS :][:CHUNK_ROWS]

        chunks = (CHUNK_ROWS,) * (n // CHUNK_ROWS), (COLUMNS,)
        return da.map_blocks(chunk, chunks=chunks, meta=X[:0], name=f"rows-{id(X)}").persist(), X

    for driver in "memory map", "Dask threads":
        yield Job(
            f"{name}, {driver}, {shape(n, COLUMNS, 'f4')}, k={K}",
            partial(data, driver == "Dask threads"),
            lambda both: fit(both[0], both[1][:K]).centers,
            {"in memory": lambda both: fit(both[1], both[1][:K]).centers},
            lambda _, ours, theirs: np.allclose(ours, theirs, atol=1e-4),
            target=0.77,
        )


def jobs() -> Iterator[Job]:
    with ExitStack() as stack:

        @cache
        def file() -> Path:
            path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "rows.npy")
            np.save(path, blobs(ROWS, COLUMNS, K, "f4"))
            return path

        @cache
        def on_cluster() -> Any:
            stack.enter_context(local_cluster())
            return persisted(file(), ROWS // 5, CHUNK_ROWS)

        yield from beside_memory(f"Lloyd, {STEPS} updates", lloyd, ROWS, file)
        yield from beside_memory("fuzzy c-means, 5 updates", fuzzy, ROWS // 5, file)
        yield from beside_memory("diagonal EM, 5 updates", mixture, ROWS // 5, file)
        yield from beside_memory("batch SOM, 10 epochs", som, ROWS // 5, file)
        yield Job(
            f"default k-means, memory map, {shape(ROWS // 5, COLUMNS, 'f4')}, k={K}",
            lambda: np.load(file(), mmap_mode="r")[: ROWS // 5],
            lambda X: cyclust.kmeans(X, K, rng=0),
            {"MiniBatchKMeans": minibatch},
            lambda X, ours, centers: ours.inertia < error_of(X, centers),
            target=1,
        )
        yield Job(
            f"Lloyd, {STEPS} updates, 2 workers, {shape(ROWS // 5, COLUMNS, 'f4')}, k={K}",
            lambda: (on_cluster(), read_rows(file(), 0, K)),
            lambda both: lloyd(*both),
            {"dask-ml": lambda both: dask_ml(both[0], init=both[1], max_iter=STEPS, tol=0)},
            lambda both, ours, centers: ours.inertia <= error_of(both[0], centers) * 1.001,
            target=3,
        )
        yield Job(
            f"default k-means, 2 workers, {shape(2 * CHUNK_ROWS, COLUMNS, 'f4')}, k={K}",
            lambda: on_cluster()[: 2 * CHUNK_ROWS].persist(),
            lambda X: cyclust.kmeans(X, K, rng=0),
            {"dask-ml": dask_ml},
            lambda X, ours, centers: ours.inertia <= error_of(X, centers) * 1.001,
            target=3,
        )


def overhead(folder: Path) -> None:
    """Chunks so small that an iteration's time is all overhead."""
    import dask

    np.save(folder / "rows.npy", blobs(1000 * 100, COLUMNS, 1, "f4"))
    fits = {
        "k-means": lloyd,
        "fuzzy": fuzzy,
        "full EM": partial(mixture, covariance="full"),
        "SOM": som,
    }
    start = read_rows(folder / "rows.npy", 0, K)
    with local_cluster() as client:

        def watch(graph: Any, keys: Any) -> Any:
            found = client.get(graph, keys)
            sizes.append((len(pickle.dumps(graph[keys[0]])), len(pickle.dumps(found[0]))))
            return found

        X = persisted(folder / "rows.npy", 20_000, 10_000)
        for name, fit in fits.items():
            sizes: list[tuple[int, int]] = []
            with dask.config.set(scheduler=watch):
                fit(X, start, 20)
            out, back = max(sizes, key=sizes.count)
            print(f"{name}: {out:,} bytes to each chunk, {back:,} back")
        for count in 2, 20, 200, 1000:
            X, ticks = persisted(folder / "rows.npy", count * 100, 100), []

            def tick(*_: Any, ticks: list[float] = ticks) -> None:
                ticks.append(time.perf_counter())

            cyclust.kmeans(X, K, init=start, refine=False, max_iter=8, tol=0, progress=tick)
            steps = np.diff(ticks)
            print(f"{count:,} chunks: {np.median(steps[steps > 1e-3]) * 1e3:.0f} ms an iteration")


def large_file(folder: Path, n: int = 60_000_000, d: int = 50) -> None:
    import resource

    rng, step = np.random.default_rng(0), 250_000
    rows = blobs(step, d, K, "f4")
    with open(folder / "rows", "wb") as file:
        for _ in range(n // step):
            (rows + rng.normal(0, 0.2, d).astype("f4")).tofile(file)
    resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))
    X, start = np.memmap(folder / "rows", "f4", "r", shape=(n, d)), time.perf_counter()
    result = cyclust.kmeans(X, K, rng=0)
    print(f"{result}\n{result.n_iter} updates in {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        {"overhead": overhead, "file": large_file}[sys.argv[1]](Path(folder))
