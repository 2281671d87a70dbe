from libc.math cimport isnan

from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Poll, Run

cdef enum:
    N_OPTIONS = 19

# What the opaque Options are.
cdef struct Settings:
    double[N_OPTIONS] values    # NaN for the default
    unsigned long long seed
    const double* weights
    Poll callback
    void* user

# The arguments that every function has.
cdef struct Input:
    const void* cells
    bint single
    Py_ssize_t n, d
    const void* options

# One call. It must not move once it has begun, and ends with `release(&session.scratch, status)`.
cdef struct Session:
    Run run
    Scratch scratch
    Matrix X

# Check and survey the input. `usable` is the caller's verdict on its own arguments.
cdef Status begin(Session* session, Input input, bint usable, bint takes_weights) noexcept nogil

# The family's own start for the option INIT. `starts` has one for each Init, or -1.
cdef int start_of(Input input, const int* starts, int default) noexcept nogil

# Set the two facts that every fit has, and the others to NaN.
cdef void start_facts(double* facts, Py_ssize_t n_iter, bint converged) noexcept nogil


cdef inline bint both(const void* a, const void* b) noexcept nogil:
    return a != NULL and b != NULL


cdef inline double setting(Input input, int option, double default) noexcept nogil:
    cdef const Settings* settings = <const Settings*>input.options
    return default if not settings or isnan(settings.values[option]) else settings.values[option]


cdef inline int whole(Input input, int option, int default) noexcept nogil:
    return <int>setting(input, option, default)


cdef inline unsigned long long seed_of(Input input) noexcept nogil:
    return (<const Settings*>input.options).seed if input.options else 0
