"""Statistics and transforms of lines, and imputation.

The lines are the rows of `cells`, which is float32 or float64, and dense in either order.
"""

import numpy as np

from cyclust._bindings.calls cimport Call
from cyclust._bindings.rows cimport Rows
from cyclust._core.kernels.lines cimport FILL, LINEAR, LOGARITHM, Formula, Lines, Range
from cyclust._core.preprocess.imputation cimport impute_from_neighbors
from cyclust._core.preprocess.medians cimport find_medians
from cyclust._core.preprocess.moments cimport Moments, find_moments
from cyclust._core.preprocess.transforms cimport transform_lines
from cyclust._core.runtime.status cimport Status

from cyclust._bindings.calls import require_memory

TRANSFORMS = {"linear": LINEAR, "logarithm": LOGARITHM, "fill": FILL}


cdef Lines lines_of(cells) except *:
    cdef const float[:, ::1] narrow
    cdef const double[:, ::1] wide
    count, length = cells.shape
    cdef bint across = length == 1 or not cells.flags.c_contiguous
    if cells.itemsize == 4:
        narrow = cells.T if across else cells
        return Lines(&narrow[0, 0], True, count, length, across)
    wide = cells.T if across else cells
    return Lines(&wide[0, 0], False, count, length, across)


def moments(cells, Call call):
    """The counts, scales, pivots, offsets and squares, a row each."""
    cdef Lines X = lines_of(cells)
    require_memory(40.0 * X.count)
    cdef double[:, ::1] out = np.empty((5, X.count))
    cdef Moments found = Moments(&out[0, 0], &out[1, 0], &out[2, 0], &out[3, 0], &out[4, 0])
    cdef Status status
    with nogil:
        status = find_moments(&X, found, &call.run)
    call.check(status)
    return out.base


def medians(cells, Call call):
    cdef Lines X = lines_of(cells)
    cdef double[::1] out = np.empty(X.count)
    cdef Status status
    with nogil:
        status = find_medians(&X, &out[0], &call.run)
    call.check(status)
    return out.base


cdef const double* by_line(const double[::1] terms, Py_ssize_t count) except NULL:
    if terms.shape[0] != count:
        raise ValueError("each line needs its term")
    return &terms[0]


def transform(cells, str name, scales, pivots, offsets, factors, Call call):
    """The new cells and, for a logarithm, the least and the greatest of the old."""
    require_memory(cells.nbytes)
    out = np.empty_like(cells)
    cdef Lines X = lines_of(cells), Y = lines_of(out)
    cdef Formula formula = Formula(
        TRANSFORMS[name], by_line(scales, X.count), by_line(pivots, X.count),
        by_line(offsets, X.count), by_line(factors, X.count),
    )
    cdef Range seen
    cdef Status status
    with nogil:
        status = transform_lines(&X, formula, <void*>Y.cells, &seen, &call.run)
    call.check(status)
    return out, seen.low, seen.high


def impute(Rows rows, Py_ssize_t n_neighbors, double[:, ::1] filled, Call call):
    """Overwrite the cells of `filled` that are missing in the rows and have neighbours."""
    cdef Status status
    with nogil:
        status = impute_from_neighbors(&rows.matrix, n_neighbors, &filled[0, 0], &call.run)
    call.check(status)
