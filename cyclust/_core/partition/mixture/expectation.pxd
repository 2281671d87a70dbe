from libc.stdint cimport int32_t

from cyclust._core.kernels.conditionals cimport Slate
from cyclust._core.kernels.deviations cimport moments_size
from cyclust._core.kernels.gaussians cimport PADDING, Gaussians, Sheet, padded, root_size
from cyclust._core.partition.slabs cimport Slabs
from cyclust._core.partition.source cimport Source
from cyclust._core.rows.packing cimport Packed
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# The mixture's pass. Its model is flat Gaussians, which give their own shape. The requests:
cdef enum:
    EXPECTED = 0        # the moments that the update needs, with missing cells filled in
    CENSUS = 1          # moments by label and column, over the observed cells
    COMPLETE = 2        # as EXPECTED, over the complete rows alone
    TOTALS = 3          # no moments

# Its statistics are these totals, then each component's Moments. They merge by addition.
cdef enum:
    LOG_LIKELIHOOD = 0
    BEST_SCORES = 1     # the likelihood of the rows together with their labels
    RECORDS = 8

# The head of a flat model.
cdef enum:
    COMPONENTS = 0
    ORIENTED = 1
    N_EMPTY = 2
    SLACK = 3
    LOG_UNIT = 4
    FAINT = 5

# What a pass may write for each row. Any of them may be NULL.
cdef struct Verdicts:
    int32_t* labels
    double* memberships
    double* log_densities

cdef struct Desk:
    Sheet sheet
    Slate slate
    double* buffer

# The pass over rows in memory. It must not move once it is open.
cdef struct Expectation:
    Matrix rows
    Packed packed
    Slabs slabs
    Desk* desks
    double* groups          # the model as conditionals.pxd lays it out, if missing cells need it
    double* absences        # see Gaussians
    Gaussians model
    int request
    const int32_t* given    # unless NULL, these labels stand in for the memberships
    Verdicts verdicts

# For models of this shape. Test `keep.failed` afterwards.
cdef void open_expectation(
    Expectation* state, const Matrix* X, Py_ssize_t k, bint oriented, Py_ssize_t n_empty,
    Scratch* keep,
) noexcept nogil

# Before many passes: keep copies of the rows, if they are few or narrow.
cdef Status keep_rows(Expectation* state, Scratch* keep) noexcept nogil

cdef Source expectation_source(Expectation* state) noexcept nogil

# One pass over rows that are not seen again.
cdef Status expectation_pass(
    const Matrix* X, const double* model, int request, double* statistics, Verdicts verdicts,
    Run* run,
) noexcept nogil


cdef inline Py_ssize_t model_size(
    Py_ssize_t k, Py_ssize_t d, bint oriented, Py_ssize_t n_empty
) noexcept nogil:
    return PADDING + k * (padded(d) + root_size(d, oriented) + 1) + n_empty * (d + 1)


cdef inline Py_ssize_t statistics_size(Py_ssize_t k, Py_ssize_t d, bint oriented) noexcept nogil:
    return RECORDS + k * moments_size(d, oriented)


cdef inline Gaussians gaussians_in(const double* flat, Py_ssize_t d) noexcept nogil:
    cdef Gaussians model
    model.k, model.d = <Py_ssize_t>flat[<int>COMPONENTS], d
    model.oriented, model.n_empty = flat[<int>ORIENTED] != 0, <Py_ssize_t>flat[<int>N_EMPTY]
    model.slack, model.log_unit = flat[<int>SLACK], flat[<int>LOG_UNIT]
    model.faint, model.absences = flat[<int>FAINT], NULL
    model.means = <double*>flat + <int>PADDING
    model.roots = model.means + model.k * padded(d)
    model.constants = model.roots + model.k * root_size(d, model.oriented)
    model.levels = model.constants + model.k
    model.empty = model.levels + model.n_empty
    return model


cdef inline Gaussians shape_model(
    double* flat, Py_ssize_t k, Py_ssize_t d, bint oriented, Py_ssize_t n_empty
) noexcept nogil:
    flat[<int>COMPONENTS], flat[<int>ORIENTED], flat[<int>N_EMPTY] = k, oriented, n_empty
    return gaussians_in(flat, d)
