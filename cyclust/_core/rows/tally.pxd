from libc.stdint cimport int32_t

from cyclust._core.kernels.records cimport Errors
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# Sums and errors by cluster, for labelled rows. Records and Errors are described in records.pxd.
cdef struct Tally:
    const Matrix* X
    Run* run
    Py_ssize_t capacity         # the most clusters
    Py_ssize_t slabs, slab_rows, slab_size
    double* records             # by slab, then by cluster
    Errors* errors              # likewise
    int32_t* counted            # the label under which each row is in the records, or NULL
    bint filled
    bint drifted                # the records hold rounding left by rows that have moved
    double* buffers

# Writes the labels of up to `step` consecutive rows.
cdef struct Labeller:
    void (*label)(void* state, Py_ssize_t first, Py_ssize_t count, int thread) noexcept nogil
    void* state
    Py_ssize_t step

# With `remember`, later sums cost only as much as the rows that changed cluster.
cdef Tally new_tally(
    const Matrix* X, Py_ssize_t capacity, bint remember, Scratch* keep
) noexcept nogil

# Fill k records. `fresh` asks for sums free of drift.
cdef Status tally_sums(
    Tally* tally, const int32_t* labels, Py_ssize_t k, bint fresh, double* records
) noexcept nogil

# Fill k Errors and, unless it is NULL, `each` row's squared distance to its centre.
cdef Status tally_errors(
    Tally* tally, const int32_t* labels, const double* centers, Py_ssize_t k, Errors* errors,
    double* each,
) noexcept nogil

# The same records and errors, of which either may be NULL, from one read of the rows: each step is
# summed while it is in cache from being labelled. One task a slab; the tally must not remember.
cdef Status label_and_tally(
    Tally* tally, Labeller labeller, const int32_t* labels, const double* centers, Py_ssize_t k,
    double* records, Errors* errors,
) noexcept nogil

cdef void clear_errors(Errors* errors, Py_ssize_t k) noexcept nogil

# Add the errors of later rows, whose row numbers start at `offset`.
cdef void merge_errors(Errors* into, const Errors* later, double offset) noexcept nogil

# Set `center` to the mean in a record. Columns in which nothing was observed keep their value.
cdef void record_mean(const Matrix* X, const double* record, double* center) noexcept nogil

# The mean of each cluster; the origin where it has no observed cell.
cdef Status cluster_means(
    Tally* tally, const int32_t* labels, Py_ssize_t k, double* records, double* means
) noexcept nogil
