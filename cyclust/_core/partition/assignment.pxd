from libc.stdint cimport int32_t

from cyclust._core.kernels.records cimport Errors, record_size
from cyclust._core.partition.search cimport Search
from cyclust._core.partition.source cimport Pass, Source
from cyclust._core.rows.packing cimport Packed
from cyclust._core.rows.tally cimport Tally
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# The k-means pass. Its model is k centres in working units. A request is a sum of these:
cdef enum:
    RECORDS = 1         # each cluster's record of sums
    FRESH = 2           # ... free of drift
    ERRORS = 4          # each cluster's Errors
    FAR_ROWS = 8        # ... and a copy of its farthest row

# The parts of its statistics. Those not requested are left as they were.
cdef struct Statistics:
    double* drifted     # one number: nonzero if the records are not fresh
    Errors* errors
    double* records
    double* far_rows

# The state of the pass over rows in memory. It must not move once it is open.
cdef struct Assignment:
    Packed packed
    Search search
    Tally tally

# What one pass leaves to make the next cheap.
cdef enum Keeping:
    KEEP_NOTHING
    KEEP_BOUNDS         # with a packed copy of the rows
    KEEP_SUMS           # those too, to be amended for the rows that change cluster

# Each pass leaves the rows' labels in `labels`.
cdef Status open_assignment(
    Assignment* state, const Matrix* X, Py_ssize_t capacity, Keeping keeping, int32_t* labels,
    Scratch* keep,
) noexcept nogil

cdef Source assignment_source(Assignment* state) noexcept nogil

# Open a state that keeps nothing, for one call of a pass that runs on it.
cdef Status pass_once(
    Pass step, const Matrix* X, const double* model, Py_ssize_t k, int request, double* statistics,
    int32_t* labels, Run* run,
) noexcept nogil

# One pass over rows that are not seen again.
cdef Status assignment_pass(
    const Matrix* X, const double* centers, Py_ssize_t k, int request, double* statistics,
    int32_t* labels, Run* run,
) noexcept nogil

# The weighted sum of squared distances to the nearest of k centres, all in the caller's units.
cdef Status measure_inertia(
    const Matrix* X, const double* centers, Py_ssize_t k, double* inertia, Run* run
) noexcept nogil

# Add the statistics of later rows, which start at row `offset` of the whole.
cdef void merge_statistics(
    const Matrix* frame, Py_ssize_t k, int request, double* into, const double* later, double offset
) noexcept nogil


cdef inline Py_ssize_t statistics_size(const Matrix* frame, Py_ssize_t k) noexcept nogil:
    return 1 + k * (<Py_ssize_t>(sizeof(Errors) // sizeof(double)) + record_size(frame) + frame.d)


cdef inline Statistics statistics_in(
    const double* flat, const Matrix* frame, Py_ssize_t k
) noexcept nogil:
    cdef Errors* errors = <Errors*>(flat + 1)
    cdef double* records = <double*>(errors + k)
    return Statistics(<double*>flat, errors, records, records + k * record_size(frame))
