from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.memory cimport Scratch

# An array as a matrix that is not yet surveyed.
cdef Matrix describe(cells, str metric) except *

# A surveyed matrix. It keeps its arrays alive and never changes, so threads may share it.
cdef class Rows:
    cdef Matrix matrix
    cdef Scratch keep
    cdef object cells, weights, owner
