"""From the source distribution to a wheel, and from that to someone else's module.

To save minutes, the wheel takes the modules that the checkout has compiled. `.ci/wheels` does not.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

pytestmark = pytest.mark.wheel
ROOT = Path(__file__).parents[1]
INSTALL = ["-m", "pip", "install", "-q", "--no-deps", "--no-index", "--no-build-isolation"]


def lend_build(source):
    """Copied in this order, each file is newer than what it was made from."""
    lib = source / "build" / f"lib.{sysconfig.get_platform()}-{sys.implementation.cache_tag}"
    for pattern, target in ("build/cython/**/*.c", source), ("cyclust/**/*.so", lib):
        for path in ROOT.glob(pattern):
            copy = target / path.relative_to(ROOT)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("wheel")


@pytest.fixture(scope="module")
def python(folder):
    """Runs Python outside the checkout, with the wheel installed in the folder `site`."""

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

    run("-m", "build", "--no-isolation", "--sdist", "--outdir", "dist", ROOT)
    shutil.unpack_archive(*folder.glob("dist/*.tar.gz"), folder / "sdist")
    [source] = folder.glob("sdist/*")
    lend_build(source)
    run("-m", "build", "--no-isolation", "--wheel", "--outdir", "dist", source)
    run(*INSTALL, "--target", "site", *folder.glob("dist/*.whl"))
    shutil.copytree(ROOT / "tests" / "downstream", folder / "source")
    return run


@pytest.mark.usefixtures("python")
@pytest.mark.parametrize("suffix", ["pyx", "pxd", "h", "py", "pyi"])
def test_source_distribution_holds_every_source(folder, suffix):
    [source] = folder.glob("sdist/*")
    packed, own = (
        {path.relative_to(top) for path in top.glob(f"cyclust/**/*.{suffix}")}
        for top in (source, ROOT)
    )
    assert own and packed == own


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
