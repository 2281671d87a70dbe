"""Trees built by merging."""

import numpy as np

from libc.stdint cimport uint8_t

from cyclust._bindings.calls cimport Call
from cyclust._bindings.rows cimport Rows
from cyclust._core.hierarchy cimport agglomerative as core
from cyclust._core.hierarchy.unmeasured cimport mark_unmeasured
from cyclust._core.kernels.linkages cimport (
    AVERAGE, CENTROID, COMPLETE, MEDIAN, SINGLE, WARD, WEIGHTED, Linkage,
)
from cyclust._core.runtime.status cimport Status

LINKAGES = {
    "single": SINGLE,
    "complete": COMPLETE,
    "average": AVERAGE,
    "weighted": WEIGHTED,
    "ward": WARD,
    "centroid": CENTROID,
    "median": MEDIAN,
}


def link(Rows rows, str linkage, Call call):
    """SciPy's linkage matrix."""
    cdef Linkage rule = LINKAGES[linkage]
    cdef double[:, ::1] tree = np.empty((max(rows.matrix.n - 1, 1), 4))
    cdef Status status
    with nogil:
        status = core.agglomerative(&rows.matrix, rule, &tree[0, 0], &call.run)
    call.check(status)
    return tree.base[:rows.matrix.n - 1]


def needs_matrix(Rows rows, str linkage):
    return core.needs_matrix(&rows.matrix, LINKAGES[linkage])


def unmeasured_pairs(Rows rows, Call call):
    """A row of bits for each row, least first: the rows to which it has no distance."""
    cdef uint8_t[:, ::1] bits = np.zeros((rows.matrix.n, (rows.matrix.n + 7) // 8), np.uint8)
    cdef Status status
    with nogil:
        status = mark_unmeasured(&rows.matrix, &bits[0, 0], &call.run)
    call.check(status)
    return bits.base
