"""Self-organizing maps. The peers get the same start and the same first radius."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import cyclust
from benchmarks.data import blobs, shape
from benchmarks.harness import Job

LAST_RADIUS = 0.5
RATE = 0.1


def ours(X: Any, side: int, **options: Any) -> Any:
    radius, start = (side / 3, LAST_RADIUS), X[: side * side]
    return cyclust.som(X, (side, side), grid="rectangular", radius=radius, init=start, **options)


def fastersom(X: Any, side: int, epochs: int) -> Any:
    from fastersom import SOM

    # It reaches its final width one epoch after the last.
    beyond = side / 3 * (LAST_RADIUS / (side / 3)) ** (epochs / (epochs - 1))
    widths = {"sigma_initial": side / 3, "sigma_final": beyond}
    return SOM(side, side, n_epochs=epochs, init=X[: side * side], **widths).fit(X).weights_


def minisom(X: Any, side: int, epochs: int) -> Any:
    from minisom import MiniSom

    model = MiniSom(side, side, X.shape[1], side / 3, RATE, random_seed=0)
    model.get_weights()[:] = X[: side * side].reshape(side, side, -1)
    model.train(X, epochs, random_order=True, use_epochs=True)
    return model.get_weights().reshape(side * side, -1)


def as_close(X: Any, result: Any, codebook: Any) -> bool:
    theirs = cyclust.som(X, result.shape, init=np.asarray(codebook), epochs=0)
    return bool(result.quantization_error <= theirs.quantization_error * 1.01)


def batch(n: int, d: int, side: int, dtype: str, epochs: int = 10, target: float = 2) -> Job:
    return Job(
        f"batch map, {epochs} epochs, {shape(n, d, dtype)}, {side} × {side}",
        partial(blobs, n, d, 30, dtype),
        partial(ours, side=side, epochs=epochs),
        {"fastersom": partial(fastersom, side=side, epochs=epochs)},
        as_close,
        target,
    )


def online(n: int, d: int, side: int, dtype: str, epochs: int = 2, target: float = 2) -> Job:
    options = {"method": "online", "learning_rate": (RATE, None), "rng": 0}
    return Job(
        f"online map, {epochs} epochs, {shape(n, d, dtype)}, {side} × {side}",
        partial(blobs, n, d, 30, dtype),
        partial(ours, side=side, epochs=epochs, **options),
        {"MiniSom": partial(minisom, side=side, epochs=epochs)},
        as_close,
        target,
    )


def jobs() -> Iterator[Job]:
    yield batch(200_000, 30, 20, "f4", target=4)
    yield batch(50_000, 71, 13, "f8")
    yield batch(600, 18, 6, "f8")
    yield online(20_000, 60, 10, "f4", target=50)
    yield online(10_000, 23, 17, "f8")
    yield batch(5_000_000, 30, 10, "f4")
    yield batch(20_000, 60, 100, "f8")
