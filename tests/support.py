"""Data and helpers that the tests share."""

import gzip
import json
import os
import subprocess
import sys
import textwrap
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

DATA = Path(__file__).with_name("data")
R = np.random.default_rng

# Three tight groups on a diagonal, and four points with gaps of 1, 2 and 4.
THREE_LABELS = np.repeat(np.arange(3), 200)
THREE_GROUPS = R(0).normal(size=(600, 2)) * 0.1 + THREE_LABELS[:, None]
FOUR_POINTS = np.c_[[0.0, 1, 3, 7]]


def table(name):
    return pd.read_csv(DATA / f"{name}.tsv.gz", sep="\t", index_col=0)


def classes(name):
    return pd.read_csv(DATA / f"{name}.labels.tsv", sep="\t", index_col=0)["label"]


@cache
def reference(name):
    """Values computed by R."""
    return json.loads(gzip.decompress((DATA / "reference" / f"{name}.json.gz").read_bytes()))


def blobs(n, d, k, seed=0, missing=0.0):
    """Overlapping clusters of unequal size and spread. Every row keeps 3 cells, or all it has."""
    rng = R(seed)
    labels = rng.choice(k, n, p=rng.dirichlet(np.full(k, 3.0)))
    X = rng.normal(size=(k, d))[labels] * 1.5
    X += rng.normal(size=(n, d)) * rng.uniform(0.5, 1.5, k)[labels, None]
    if missing:
        hidden = rng.random((n, d)) < missing
        np.put_along_axis(hidden, rng.random((n, d)).argsort(1)[:, :3], False, 1)
        X[hidden] = np.nan
    return X


def same_partition(a, b):
    a, b = np.asarray(getattr(a, "labels", a)), np.asarray(getattr(b, "labels", b))
    return len(set(zip(a, b, strict=True))) == len(set(a)) == len(set(b))


def run_python(code, **environment):
    """Run code in a fresh interpreter that can import this module, and return what it prints."""
    path = os.pathsep.join(filter(None, [str(DATA.parent), os.environ.get("PYTHONPATH")]))
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env={**os.environ, "PYTHONPATH": path, **environment},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
