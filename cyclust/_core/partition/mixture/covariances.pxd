from cyclust._core.partition.mixture.models cimport Model
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# The components' scatter about their means, on its way to becoming their covariances.
cdef struct Scatter:
    Model model
    Py_ssize_t k
    Py_ssize_t width        # coordinates
    Py_ssize_t rank         # dimensions; fewer only under a model that is not oriented
    Run* run
    double* counts          # each component's weight
    double* matrices        # k x width x width, under an oriented model
    double* spectra         # k x width: the diagonals or eigenvalues
    # The iterative updates begin from these, which the caller keeps from one update to the next.
    double* volumes
    double* axes            # the shared orientation, an axis a row; VEE keeps a precision here
    bint warm               # they are set
    double* pooled
    double* spare           # `spare_size` for each component
    bint failed

cdef Scatter new_scatter(
    Model model, Py_ssize_t k, Py_ssize_t width, Py_ssize_t rank, Scratch* keep
) noexcept nogil

# Replace `matrices`, or `spectra` if the model is not oriented, by the likeliest covariances.
cdef Status estimate_covariances(Scatter* S) noexcept nogil
