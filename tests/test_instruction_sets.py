"""The kernels' tests again, on each lower instruction set that this CPU has.

By default they take a third of each test's cases; CYCLUST_ONE_IN=1 takes all.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cyclust._bindings.calls import configuration

from support import run_python

FOUND = configuration()
LOWER = FOUND["supported"][: FOUND["supported"].index(FOUND["instruction_set"])]


def run_kernel_tests(name):
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-x", "-m", "kernels", "-p", "no:cacheprovider"],
        cwd=Path(__file__).parents[1],
        env={
            "CYCLUST_ONE_IN": "3",
            **os.environ,
            "CYCLUST_ISA": name,
            "OMP_WAIT_POLICY": "passive",
        },
        capture_output=True,
        text=True,
    )


@pytest.fixture(scope="module")
def runs():
    """Side by side, to save time."""
    with ThreadPoolExecutor() as pool:
        return dict(zip(LOWER, pool.map(run_kernel_tests, LOWER), strict=True))


@pytest.mark.parametrize("name", LOWER)
def test_kernels(name, runs):
    done = runs[name]
    assert done.returncode == 0, done.stdout[-5000:] + done.stderr[-5000:]


@pytest.mark.parametrize("name", FOUND["supported"])
def test_only_the_chosen_variant_is_loaded(name):
    loaded = run_python(
        """
        import sys, cyclust
        print(*{m.split("_")[-2] for m in sys.modules if m.endswith(("_f32", "_f64"))})
        """,
        CYCLUST_ISA=name,
    )
    assert loaded.split() == [name]
