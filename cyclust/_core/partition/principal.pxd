from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status

# The outline of a sample of the working rows. The sample follows from the data alone.
cdef struct Outline:
    double* mean
    double* spreads         # each column's standard deviation
    double* axes            # the first two principal axes, each as long as its standard deviation
    double[2] deviations

cdef Status outline_rows(const Matrix* X, Outline* outline, Scratch* keep) noexcept nogil
