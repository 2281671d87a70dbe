from cyclust._core.partition.assignment cimport Statistics, statistics_in
from cyclust._core.partition.source cimport Source
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# Centres on their way down, over any source of the k-means pass.
cdef struct Lloyd:
    Source source
    Run* run
    Py_ssize_t k
    double* centers         # in working units
    double* statistics
    int known               # the requests that the statistics answer for these centres
    double inertia          # as last measured; infinite until then
    Py_ssize_t n_iter
    bint converged
    Py_ssize_t distinct     # after TOO_FEW_ROWS
    double* means
    Py_ssize_t* order

cdef Lloyd new_lloyd(Source source, Py_ssize_t capacity, Scratch* keep) noexcept nogil

# Start again from other centres, which may be `lloyd.centers` changed in place.
cdef void set_centers(Lloyd* lloyd, const double* centers, Py_ssize_t k) noexcept nogil

# Make the statistics answer `request`. Centres that win no row are reseated first.
cdef Status observe(Lloyd* lloyd, int request) noexcept nogil

# Update the centres until an update lowers the inertia by at most `tol` of it, or `max_iter` times.
# With `fresh`, the last update is from sums free of drift.
cdef Status descend(Lloyd* lloyd, Py_ssize_t max_iter, double tol, bint fresh) noexcept nogil

# Number the clusters largest first, and measure their errors.
cdef Status renumber(Lloyd* lloyd) noexcept nogil


cdef inline Statistics statistics_of(const Lloyd* lloyd) noexcept nogil:
    return statistics_in(lloyd.statistics, lloyd.source.frame, lloyd.k)
