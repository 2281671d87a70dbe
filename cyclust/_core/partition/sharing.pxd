from libc.stdint cimport int32_t, uint64_t

from cyclust._core.kernels.memberships cimport Fuzzifier, MembershipKernels
from cyclust._core.partition.slabs cimport Slabs
from cyclust._core.partition.source cimport Source
from cyclust._core.rows.packing cimport Packed
from cyclust._core.runtime.matrix cimport SPEARMAN, Matrix
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# The pass of fuzzy c-means. Its model is k centres in working units, followed by m. Its statistics
# lie and merge as those of the k-means pass, all of whose requests it answers, and it adds these:
cdef enum:
    FUZZY = 256         # the records are fuzzy records (memberships.pxd); nothing else is filled
    PRECISE = 512       # ... from float64 arithmetic, even if the cells are float32

# The state of the pass over rows in memory. It must not move once it is open.
cdef struct Sharing:
    Packed packed
    Slabs slabs
    const MembershipKernels* kernels
    Fuzzifier model
    char* rooms             # by thread
    Py_ssize_t room_bytes
    int32_t* labels

# With `remember`, a packed copy makes later passes cheap. The k-means pass writes `labels`.
cdef Status open_sharing(
    Sharing* state, const Matrix* X, Py_ssize_t k, bint precise, bint remember, int32_t* labels,
    Scratch* keep,
) noexcept nogil

cdef Source sharing_source(Sharing* state) noexcept nogil

# One pass over rows that are not seen again. A FUZZY request needs no `labels`.
cdef Status sharing_pass(
    const Matrix* X, const double* model, Py_ssize_t k, int request, double* statistics,
    int32_t* labels, Run* run,
) noexcept nogil

# Fill k fuzzy records from random memberships.
cdef Status random_records(Sharing* state, double m, uint64_t seed, double* records) noexcept nogil

# Write the n x k memberships under a model, as float32 if `in_float32`, and their objective in
# working units. The arithmetic is float64.
cdef Status write_memberships(
    Sharing* state, const double* model, void* memberships, double* objective
) noexcept nogil

# The same for any rows, from centres and with the objective in the caller's units.
cdef Status fuzzy_memberships(
    const Matrix* X, const double* centers, Py_ssize_t k, double m, void* memberships,
    double* objective, Run* run,
) noexcept nogil

# The n x k distances on which memberships rest, from centres and in the caller's units.
cdef Status center_distances(
    const Matrix* X, const double* centers, Py_ssize_t k, double* distances, Run* run
) noexcept nogil


cdef inline bint in_float32(const Matrix* X) noexcept nogil:
    """Ranks are stored in float32 whatever the cells were, so they do not count."""
    return X.single and X.metric != SPEARMAN
