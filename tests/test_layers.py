"""Imports run one way, and the core stays free of Python."""

import re
from pathlib import Path

import pytest

from support import run_python

PACKAGE = Path(__file__).parents[1] / "cyclust"
SOURCES = sorted(p for p in PACKAGE.rglob("*") if p.suffix in (".py", ".pyx", ".pxd"))

# A module may import from its own line and from those below it.
LAYERS = [
    ["__init__", "__main__", "_command", "io", "plot", "estimators", "datasets"],
    ["_evaluation", "preprocess"],
    ["metrics", "_measures"],
    ["_methods"],
    ["_input", "_config"],
    ["_bindings", "capi", "_capi"],
    ["_core.hierarchy", "_core.validity", "_core.preprocess"],
    ["_core.partition"],
    ["_core.rows", "_core.linalg"],
    ["_core.kernels"],
    ["_core.runtime", "_core.__init__", "_optional", "_warnings"],
]


def layer(module):
    places = [
        i for i, names in enumerate(LAYERS) for n in names if f"{module}.".startswith(f"{n}.")
    ]
    return places[0] if places else 0


def imports(path):
    pattern = r"^\s*from cyclust(?:\.([\w.]+))? c?import \(?\s*(\w+)"
    found = re.findall(pattern, path.read_text("utf-8"), re.M)
    return [f"{package}.{name}".lstrip(".") for package, name in found]


def test_imports_run_one_way():
    upward = [
        (own, other)
        for path in SOURCES
        for own in [".".join(path.relative_to(PACKAGE).with_suffix("").parts)]
        for other in imports(path)
        if layer(other) < layer(own)
    ]
    assert not upward


@pytest.mark.parametrize(
    ("pattern", "home"),
    [
        (r"\[(::1|:)(, ?(::1|:))*\] \w", "_bindings"),  # memoryviews
        (r"\bprange\(", "_core/runtime/threads"),
        (r"\b(m|c|re)alloc\(", ("_core/runtime/memory", "capi.pyx")),
    ],
)
def test_each_mechanism_has_one_home(pattern, home):
    users = [
        path.relative_to(PACKAGE).as_posix()
        for path in SOURCES
        if path.suffix != ".py" and re.search(pattern, path.read_text("utf-8"))
    ]
    assert users
    assert [user for user in users if not user.startswith(home)] == []


def test_importing_loads_numpy_alone():
    loaded = run_python(
        """
        import sys
        before = set(sys.modules)
        import cyclust
        print(*{m.split(".")[0] for m in set(sys.modules) - before} - sys.stdlib_module_names)
        """
    )
    assert {name for name in loaded.split() if not re.search("cython|sysconfig", name)} == {
        "cyclust",
        "numpy",
    }
