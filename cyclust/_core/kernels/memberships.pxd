from libc.stdint cimport uint64_t

from cyclust._core.kernels.panels cimport Panels
from cyclust._core.kernels.records cimport COUNT

# A fuzzy record is a cluster's record (records.pxd) with each row weighted by its membership to the
# power m. It counts no rows: that place, in the first record, holds the objective.
cdef enum:
    OBJECTIVE = COUNT

# Centres as the kernels read them, in the panels' precision.
cdef struct Fuzzifier:
    void* cells             # row-major (centre - origin)
    void* half_norms        # |centre|^2 / 2; room for k rounded up to 4
    Py_ssize_t k, d
    Py_ssize_t record_size
    bint incomplete
    double m

# Some packed rows, their weights in the same precision, and room for a number for each of them and
# each cluster. Rows are padded to whole tiles, and clusters to a multiple of 4.
cdef struct FuzzyRows:
    Panels panels
    const void* weights
    void* room
    Py_ssize_t count

cdef struct MembershipKernels:
    void (*aim)(Fuzzifier* model, const double* centers, const double* origin) noexcept nogil
    # Add the rows to k fuzzy records.
    void (*add_rows)(const Fuzzifier* model, FuzzyRows rows, double* records) noexcept nogil
    # The same with memberships drawn at random. The centres are not read.
    void (*add_rows_at_random)(
        const Fuzzifier* model, FuzzyRows rows, uint64_t seed, double* records
    ) noexcept nogil
    # Write count x k memberships, as float32 if `single`, and return the rows' objective.
    double (*write)(const Fuzzifier* model, FuzzyRows rows, void* out, bint single) noexcept nogil
    # Write count x k distances, times `unit`.
    void (*write_distances)(
        const Fuzzifier* model, FuzzyRows rows, double unit, double* out
    ) noexcept nogil
