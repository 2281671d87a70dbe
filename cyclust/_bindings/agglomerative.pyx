"""Trees built by merging."""

import numpy as np

from libc.stdint cimport uint8_t

from cyclust._bindings.calls cimport Call
from cyclust._bindings.rows cimport Rows
from cyclust._core.hierarchy.unmeasured cimport mark_unmeasured
from cyclust._core.runtime.status cimport Status


def unmeasured_pairs(Rows rows, Call call):
    """A row of bits for each row, least first: the rows to which it has no distance."""
    cdef uint8_t[:, ::1] bits = np.zeros((rows.matrix.n, (rows.matrix.n + 7) // 8), np.uint8)
    cdef Status status
    with nogil:
        status = mark_unmeasured(&rows.matrix, &bits[0, 0], &call.run)
    call.check(status)
    return bits.base
