"""What every function of the C API does first."""

from libc.math cimport NAN

from cyclust cimport capi
from cyclust._core.rows.survey cimport survey
from cyclust._core.runtime.matrix cimport Metric, dense_matrix, is_given
from cyclust._core.runtime.memory cimport new_scratch
from cyclust._core.runtime.status cimport BAD_ARGUMENT
from cyclust._core.runtime.threads cimport new_run

cdef double MOST_CELLS = 2.0 ** 56


cdef bint are_moderate(const double* weights, Py_ssize_t n) noexcept nogil:
    """Python's limits, within which no weighted sum of squares leaves the range of float64."""
    cdef double heaviest = 0
    cdef Py_ssize_t i
    for i in range(n):
        heaviest = max(heaviest, weights[i])
    return 1e-100 <= heaviest <= 1e100


cdef Status begin(Session* session, Input input, bint usable, bint takes_weights) noexcept nogil:
    cdef const Settings* settings = <const Settings*>input.options
    cdef int metric = whole(input, capi.METRIC, capi.EUCLIDEAN)
    session.run = new_run(whole(input, capi.N_THREADS, 0), NULL, NULL)
    session.scratch = new_scratch(&session.run)
    if not usable or not input.cells or metric > capi.SQEUCLIDEAN:
        return BAD_ARGUMENT
    if <double>input.n * input.d > MOST_CELLS or (is_given(<Metric>metric) and input.n != input.d):
        return BAD_ARGUMENT
    session.X = dense_matrix(input.cells, input.single, input.n, input.d, <Metric>metric)
    if settings:
        session.run.poll, session.run.user = settings.callback, settings.user
        session.X.weights = settings.weights
    if session.X.weights and not (takes_weights and are_moderate(session.X.weights, input.n)):
        return BAD_ARGUMENT
    return survey(&session.X, &session.scratch)


cdef int start_of(Input input, const int* starts, int default) noexcept nogil:
    cdef int init = whole(input, capi.INIT, default)
    return starts[init] if init <= capi.VARIED else -1


cdef void start_facts(double* facts, Py_ssize_t n_iter, bint converged) noexcept nogil:
    cdef int place
    for place in range(capi.N_FACTS):
        facts[place] = NAN
    facts[<int>capi.N_ITER], facts[<int>capi.CONVERGED] = n_iter, converged
