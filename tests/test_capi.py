"""Compiled users break if a signature or a number changes, so both are kept in a snapshot."""

import re
from pathlib import Path

from cyclust import capi

from support import DATA

DECLARED = Path(capi.__file__).with_name("capi.pxd").read_text("utf-8")
CODE = re.sub(r"#.*", "", DECLARED)


def surface():
    """A line for each number and each function. Options is opaque, so there are no offsets."""
    numbers = re.findall(r"^ +([A-Z_]+ = \d+)", CODE, re.M)
    functions = [
        f"{name}: {str(capsule).split(chr(34))[1]}" for name, capsule in capi.__pyx_capi__.items()
    ]
    return {*numbers, *functions}


def test_nothing_has_changed_or_been_added_unrecorded():
    assert surface() == set((DATA / "capi.txt").read_text("utf-8").splitlines())


def test_header_stands_alone():
    assert not re.search(r"cimport|fused|class|struct \w+:", CODE)
    assert len(re.findall(r"^(cdef|ctypedef) (?!enum|void Options)", CODE, re.M)) == CODE.count(
        "noexcept nogil"
    )
