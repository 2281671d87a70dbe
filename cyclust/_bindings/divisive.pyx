"""Divisive trees."""

import numpy as np

from cyclust._bindings.calls cimport Call
from cyclust._bindings.rows cimport Rows
from cyclust._core.hierarchy cimport divisive as core
from cyclust._core.runtime.status cimport Status

from cyclust._bindings.calls import require_memory

METHODS = {"diana": core.DIANA, "maxcut": core.MAXCUT, "bisecting": core.BISECTING}


def divisive(Rows rows, str method, Call call):
    """The linkage matrix."""
    require_memory(32.0 * rows.matrix.n)
    cdef double[:, ::1] linkage = np.empty((rows.matrix.n - 1, 4))
    cdef double* lines = &linkage[0, 0] if rows.matrix.n > 1 else NULL
    cdef core.Splitting splitting = METHODS[method]
    cdef Status status
    with nogil:
        status = core.divisive(&rows.matrix, splitting, lines, &call.run)
    call.check(status)
    return linkage.base
