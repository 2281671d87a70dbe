"""From the source distribution to a wheel, and from that to someone else's module."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.wheel
ROOT = Path(__file__).parents[1]
INSTALL = ["-m", "pip", "install", "-q", "--no-deps", "--no-index", "--no-build-isolation"]


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Runs Python outside the checkout, with the wheel installed in the folder `site`."""
    folder = tmp_path_factory.mktemp("wheel")

    def run(*arguments):
        done = subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=folder,
            env={**os.environ, "PYTHONPATH": str(folder / "site")},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-6000:]
        return done.stdout

    run("-m", "build", "--no-isolation", "--outdir", "dist", ROOT)
    run(*INSTALL, "--target", "site", *folder.glob("dist/*.whl"))
    shutil.copytree(ROOT / "tests" / "downstream", folder / "source")
    return run


def test_wheel_holds_what_users_need(python):
    package = Path(python("-c", "import cyclust; print(cyclust.__file__)").strip()).parent
    assert package.parent.name == "site"
    assert [path.name for path in package.rglob("*.pxd")] == ["capi.pxd"]
    assert (package / "py.typed").exists()
    code = "import cyclust; print(cyclust.kmeans(cyclust.datasets.pbmc(), 10).sizes.sum())"
    assert python("-c", code).strip() == "700"


def test_downstream_package_builds_and_agrees_with_python(python):
    python(*INSTALL, "--target", "site", "./source")
    assert " passed" in python("-m", "pytest", "-q", "source/checks.py")
