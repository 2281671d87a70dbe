"""The core's linear algebra, for tests."""

import numpy as np

from cyclust._bindings.calls cimport Call
from cyclust._core.linalg.cholesky cimport cholesky, invert_lower
from cyclust._core.linalg.eigen cimport symmetric_eigen


def eigen(matrix, Call call):
    """Return the eigenvalues, largest first, and the eigenvectors as rows."""
    cdef double[:, ::1] vectors = np.array(matrix, float, order="C")
    cdef Py_ssize_t d = len(matrix)
    cdef double[::1] values = np.empty(d), spare = np.empty(2 * d)
    call.check(symmetric_eigen(&vectors[0, 0], d, &values[0], &spare[0], &call.run))
    return values.base, vectors.base


def inverse_factor(matrix, Call call):
    """Return the inverse of the lower Cholesky factor."""
    cdef double[:, ::1] factor = np.array(matrix, float, order="C")
    cdef Py_ssize_t d = len(matrix)
    cdef double[::1] spare = np.empty(d)
    call.check(cholesky(&factor[0, 0], d, &call.run))
    call.check(invert_lower(&factor[0, 0], d, &spare[0], &call.run))
    return factor.base
