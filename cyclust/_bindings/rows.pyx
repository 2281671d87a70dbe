"""Arrays as the core's Matrix."""

import numpy as np

from cyclust._bindings.calls cimport Call
from cyclust._core.rows.ranks cimport replace_by_ranks
from cyclust._core.rows.reading cimport copy_row
from cyclust._core.rows.survey cimport scale_for, survey
from cyclust._core.runtime.matrix cimport (
    ABSOLUTE_CORRELATION, CHEBYSHEV, CONDENSED, CORRELATION, COSINE, EUCLIDEAN, MANHATTAN,
    PRECOMPUTED, SPEARMAN, SQUARED_EUCLIDEAN, dense_matrix, is_spherical, row_range,
)
from cyclust._core.runtime.memory cimport new_scratch, release
from cyclust._core.runtime.status cimport OK, Status

METRICS = {
    "euclidean": EUCLIDEAN,
    "sqeuclidean": SQUARED_EUCLIDEAN,
    "manhattan": MANHATTAN,
    "chebyshev": CHEBYSHEV,
    "cosine": COSINE,
    "correlation": CORRELATION,
    "absolute_correlation": ABSOLUTE_CORRELATION,
    "spearman": SPEARMAN,
    "precomputed": PRECOMPUTED,
}


cdef Matrix describe(cells, str metric) except *:
    """`cells` is aligned, native float32 or float64: 2-D, or 1-D for condensed distances."""
    cdef const float[:, :] narrow
    cdef const double[:, :] wide
    cdef Matrix matrix
    cdef bint condensed = cells.ndim == 1
    if condensed:
        cells = cells[None]
    n, d = cells.shape
    if cells.itemsize == 4:
        narrow = cells
        matrix = dense_matrix(&narrow[0, 0], True, n, d, METRICS[metric])
        matrix.row_stride, matrix.column_stride = narrow.strides[0] // 4, narrow.strides[1] // 4
    else:
        wide = cells
        matrix = dense_matrix(&wide[0, 0], False, n, d, METRICS[metric])
        matrix.row_stride, matrix.column_stride = wide.strides[0] // 8, wide.strides[1] // 8
    if d == 1:
        matrix.column_stride = 1
    if condensed:
        matrix.metric = CONDENSED
        matrix.n = matrix.d = round((1 + (1 + 8 * d) ** 0.5) / 2)
    return matrix


cdef class Rows:
    def __init__(self, cells, str metric, const double[::1] weights, Call call):
        cdef Status status
        self.cells, self.weights = cells, weights
        self.matrix = describe(cells, metric)
        if weights is not None:
            self.matrix.weights = &weights[0]
        self.keep = new_scratch(&call.run)
        with nogil:
            status = survey(&self.matrix, &self.keep)
        self.keep.run = NULL
        call.check(status)

    def __dealloc__(self):
        release(&self.keep, OK)

    @property
    def n(self):
        return self.matrix.n

    @property
    def d(self):
        return self.matrix.d

    @property
    def incomplete(self):
        return self.matrix.incomplete

    @property
    def peak(self):
        return self.matrix.peak

    @property
    def scale(self):
        return self.matrix.scale

    @property
    def origin(self):
        """A point amid the rows, in the caller's units."""
        return np.array(<double[:self.matrix.d]><double*>self.matrix.origin) / self.matrix.scale

    def part(self, Py_ssize_t first, Py_ssize_t count):
        """Some consecutive rows, in the same working units."""
        if not 0 <= first < first + count <= self.matrix.n:
            raise IndexError("rows out of range")
        cdef Rows part = Rows.__new__(Rows)
        part.matrix, part.owner = row_range(&self.matrix, first, count), self
        return part

    def working(self):
        """A float64 copy of the working rows."""
        rows = np.empty((self.matrix.n, self.matrix.d))
        cdef double[:, ::1] out = rows
        cdef Py_ssize_t i
        with nogil:
            for i in range(self.matrix.n):
                copy_row(&self.matrix, i, &out[i, 0])
        return rows


cdef class Frame(Rows):
    """The survey that the blocks of n rows share, for a fit loop and for other processes.

    It has no cells of its own: each of its rows is the origin.
    """

    cdef str metric

    def __init__(self, Py_ssize_t n, str metric, bint single, bint incomplete, double peak, origin):
        cdef double scale = 1 if is_spherical(METRICS[metric]) else scale_for(peak)
        cdef const double[::1] working = origin * scale
        self.cells, self.metric = working, metric
        self.matrix = Matrix(
            &working[0], single, n, working.shape[0], 0, 1, NULL, METRICS[metric], incomplete,
            peak, scale, &working[0], NULL,
        )

    def __reduce__(self):
        return Frame, self.fields(self.peak)

    cdef tuple fields(self, double peak):
        return self.n, self.metric, self.matrix.single, self.incomplete, peak, self.origin

    def covering(self, centers):
        """The frame whose working units suit these centres too."""
        peak = np.abs(centers).max()
        return self if peak * self.scale <= 2.0 ** 44 else Frame(*self.fields(peak))

    def rows(self, cells, const double[::1] weights, Call call):
        """Some of the rows, in the working units of all. They are not checked again."""
        cdef Rows rows = Rows.__new__(Rows)
        cdef Status status = OK
        rows.cells, rows.weights, rows.owner = cells, weights, self
        rows.matrix = describe(cells, self.metric)
        if rows.matrix.d != self.matrix.d or (weights is not None and len(weights) != rows.n):
            raise ValueError("a block of X does not have the shape that X declares")
        if weights is not None:
            rows.matrix.weights = &weights[0]
        rows.matrix.incomplete, rows.matrix.peak = self.matrix.incomplete, self.matrix.peak
        rows.matrix.scale, rows.matrix.origin = self.matrix.scale, self.matrix.origin
        if rows.matrix.metric == SPEARMAN:
            rows.keep = new_scratch(&call.run)
            with nogil:
                status = replace_by_ranks(&rows.matrix, &rows.keep)
            rows.keep.run = NULL
        call.check(status)
        return rows
