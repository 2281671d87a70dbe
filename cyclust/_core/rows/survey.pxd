from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status

# Check the cells and weights, and fill in the rest of X. Under Spearman the cells are replaced by
# a copy that holds their ranks. What X then points to lives in `keep`.
cdef Status survey(Matrix* X, Scratch* keep) noexcept nogil

# The scale of cells with this peak. Matrices can share that of the largest of theirs.
cdef double scale_for(double peak) noexcept nogil

# Lower the scale of a surveyed matrix, if need be, so that `k` centres in the caller's units stay
# in range too. Rows of zeros have no size of their own, and take that of the centres. BAD_ARGUMENT
# if a centre is not finite.
cdef Status cover(Matrix* X, const double* centers, Py_ssize_t k, Scratch* keep) noexcept nogil

# `cover`, then `to_working`. NO_MEMORY if `keep` has failed, so `working` need not be checked.
cdef Status admit_centers(
    Matrix* X, const double* centers, Py_ssize_t k, double* working, Scratch* keep
) noexcept nogil
