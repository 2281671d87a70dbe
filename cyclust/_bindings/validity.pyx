"""Indices of a clustering."""

import numpy as np

from libc.stdint cimport int32_t

from cyclust._bindings.calls cimport Call
from cyclust._bindings.rows cimport Rows
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release
from cyclust._core.runtime.status cimport OK, Status
from cyclust._core.validity cimport scatter as core
from cyclust._core.validity cimport silhouette


def silhouettes(
    Rows rows, const int32_t[:, ::1] labels, const Py_ssize_t[::1] ks,
    const Py_ssize_t[::1] scored, Call call,
):
    """The width of each scored row (None: all), a row for each labelling."""
    cdef Py_ssize_t count = rows.matrix.n if scored is None else scored.shape[0]
    cdef const Py_ssize_t* listed = NULL
    cdef double[:, ::1] widths = np.empty((ks.shape[0], count))
    cdef silhouette.Labellings all = silhouette.Labellings(&labels[0, 0], &ks[0], ks.shape[0])
    if scored is not None:
        listed = &scored[0]
    cdef Status status
    with nogil:
        status = silhouette.silhouettes(&rows.matrix, all, listed, count, &widths[0, 0], &call.run)
    call.check(status)
    return widths.base


def scatter(Rows rows, const int32_t[::1] labels, Py_ssize_t k, bint with_rivals, Call call):
    """The within and between sums of squares in working units, and the indices from the means."""
    cdef Scratch scratch = new_scratch(&call.run)
    cdef core.Scatter found
    cdef double within = 0, between = 0, ratio = 0, rivalry = 0
    cdef Status status
    with nogil:
        status = core.measure_scatter(&found, &rows.matrix, &labels[0], k, &scratch)
        if status == OK:
            within, between = core.within_squares(&found), core.between_squares(&found)
            ratio = core.calinski_harabasz(&found)
        if status == OK and with_rivals:
            status = core.davies_bouldin(&found, &rivalry, &scratch)
        status = release(&scratch, status)
    call.check(status)
    return {
        "within": within, "between": between, "calinski_harabasz": ratio, "davies_bouldin": rivalry
    }
