"""k-means, fuzzy c-means and maps for the C API."""

from libc.stdint cimport int32_t
from libc.string cimport memcpy

from cyclust cimport capi
from cyclust._capi.session cimport (
    Session, begin, both, seed_of, setting, start_facts, start_of, whole,
)
from cyclust._core.partition cimport codebooks, fuzzy
from cyclust._core.partition cimport kmeans as hard
from cyclust._core.partition cimport search, seeding, sharing
from cyclust._core.partition cimport som as maps
from cyclust._core.partition.grid cimport Grid, grid_usable
from cyclust._core.partition.schedule cimport Schedule
from cyclust._core.runtime.matrix cimport Metric, has_centers
from cyclust._core.runtime.memory cimport release, take_doubles
from cyclust._core.runtime.status cimport OK, Status

cdef int[9] KMEANS_STARTS = [
    seeding.GIVEN_CENTERS, seeding.KMEANS_PLUS_PLUS, seeding.RANDOM_ROWS, seeding.FARTHEST_FIRST,
    -1, -1, -1, -1, -1,
]
cdef int[9] FUZZY_STARTS = [
    fuzzy.FROM_CENTERS, fuzzy.FROM_KMEANS_PLUS_PLUS, -1, -1,
    fuzzy.FROM_KMEANS, fuzzy.FROM_RANDOM_MEMBERSHIPS, -1, -1, -1,
]
cdef int[9] MAP_STARTS = [
    codebooks.GIVEN_CODEBOOK, -1, codebooks.SAMPLED_ROWS, -1,
    -1, codebooks.RANDOM_VALUES, codebooks.PRINCIPAL_PLANE, -1, -1,
]


cdef int kmeans(
    Input input, Py_ssize_t k, double* centers, int* labels, double* facts
) noexcept nogil:
    cdef int start = start_of(input, KMEANS_STARTS, capi.KMEANS_PLUS_PLUS)
    cdef hard.KMeansOptions options = hard.KMeansOptions(
        k, <seeding.Seeding>start, whole(input, capi.N_INIT, 1), whole(input, capi.REFINE, True),
        whole(input, capi.MAX_ITER, 1000), setting(input, capi.TOL, 1e-8), seed_of(input),
    )
    cdef hard.KMeansFit fit = hard.KMeansFit(centers, <int32_t*>labels, 0, 0, False, 0)
    cdef Session session
    cdef Status status = begin(&session, input, both(centers, labels) and start >= 0, True)
    if status == OK:
        status = hard.kmeans(&session.X, &options, &fit, &session.run)
    if status == OK and facts:
        start_facts(facts, fit.n_iter, fit.converged)
        facts[<int>capi.INERTIA] = fit.inertia
    return release(&session.scratch, status)


cdef bint can_place(Input input, const double* centers, const void* out) noexcept nogil:
    """Whether rows can be measured against given centres."""
    cdef int metric = whole(input, capi.METRIC, capi.EUCLIDEAN)
    return both(centers, out) and metric <= capi.SPEARMAN and has_centers(<Metric>metric)


cdef int assign(Input input, Py_ssize_t k, const double* centers, int* labels) noexcept nogil:
    cdef Session session
    cdef Status status = begin(&session, input, can_place(input, centers, labels), True)
    if status == OK:
        status = search.assign(&session.X, centers, k, <int32_t*>labels, &session.run)
    return release(&session.scratch, status)


cdef void widen_in_place(Session* session, double* memberships, Py_ssize_t k) noexcept nogil:
    """The core writes float32 memberships for float32 rows, and the API promises float64."""
    cdef Py_ssize_t i
    cdef float share
    if memberships and sharing.in_float32(&session.X):
        for i in range(session.X.n * k - 1, -1, -1):
            memcpy(&share, <char*>memberships + i * sizeof(float), sizeof(float))
            memberships[i] = share


cdef int fuzzy_cmeans(
    Input input, Py_ssize_t k, double* centers, int* labels, double* memberships, double* facts
) noexcept nogil:
    cdef int start = start_of(input, FUZZY_STARTS, capi.KMEANS)
    cdef fuzzy.FuzzyOptions options = fuzzy.FuzzyOptions(
        k, setting(input, capi.FUZZIFIER, 0), <fuzzy.FuzzyStart>start, whole(input, capi.N_INIT, 1),
        whole(input, capi.MAX_ITER, 5000), setting(input, capi.TOL, 1e-10), seed_of(input),
    )
    cdef fuzzy.FuzzyFit fit = fuzzy.FuzzyFit(
        centers, <int32_t*>labels, memberships, 0, 0, 0, False, False, 0, 0
    )
    cdef Session session
    cdef Status status = begin(&session, input, both(centers, labels) and start >= 0, True)
    if status == OK:
        status = fuzzy.fuzzy_cmeans(&session.X, &options, &fit, &session.run)
    if status == OK:
        widen_in_place(&session, memberships, k)
    if status == OK and facts:
        start_facts(facts, fit.n_iter, fit.converged)
        facts[<int>capi.OBJECTIVE], facts[<int>capi.FUZZIFIER_USED] = fit.objective, fit.m
        facts[<int>capi.COLLAPSED] = fit.collapsed
    return release(&session.scratch, status)


cdef int fuzzy_memberships(
    Input input, Py_ssize_t k, const double* centers, double m, double* memberships
) noexcept nogil:
    cdef Session session
    cdef double objective
    cdef Status status = begin(&session, input, can_place(input, centers, memberships), True)
    if status == OK:
        status = sharing.fuzzy_memberships(
            &session.X, centers, k, m, memberships, &objective, &session.run
        )
    if status == OK:
        widen_in_place(&session, memberships, k)
    return release(&session.scratch, status)


cdef maps.MapOptions map_options(Input input, Grid grid, int start) noexcept nogil:
    cdef Schedule schedule = Schedule(
        setting(input, capi.FIRST_RADIUS, -1), setting(input, capi.LAST_RADIUS, -1),
        setting(input, capi.FIRST_RATE, -1), setting(input, capi.LAST_RATE, -1),
        whole(input, capi.EPOCHS, -1),
    )
    return maps.MapOptions(
        grid, whole(input, capi.ONLINE, False), whole(input, capi.BUBBLE, False),
        <codebooks.MapStart>start, schedule, setting(input, capi.TOL, -1), seed_of(input),
    )


cdef int som(
    Input input, Py_ssize_t rows, Py_ssize_t columns, double* centers, int* labels, double* facts
) noexcept nogil:
    cdef int start = start_of(input, MAP_STARTS, capi.PCA)
    cdef Grid grid = Grid(
        rows, columns, not whole(input, capi.RECTANGULAR, False), whole(input, capi.TOROIDAL, False)
    )
    cdef maps.MapOptions options = map_options(input, grid, start)
    cdef Py_ssize_t epochs = max(options.schedule.epochs + 1, <int>maps.MOST_AUTOMATIC_EPOCHS)
    cdef Session session
    cdef Status status = begin(
        &session, input, both(centers, labels) and start >= 0 and grid_usable(&grid), True
    )
    if status != OK:
        return release(&session.scratch, status)
    cdef maps.MapFit fit = maps.MapFit(
        centers, <int32_t*>labels, take_doubles(&session.scratch, rows * columns),
        take_doubles(&session.scratch, rows * columns), take_doubles(&session.scratch, epochs),
        0, 0, 0, False,
    )
    if not session.scratch.failed:
        status = maps.som(&session.X, &options, &fit, &session.run)
    if status == OK and facts:
        start_facts(facts, fit.n_iter, fit.converged)
        facts[<int>capi.QUANTIZATION_ERROR] = fit.quantization_error
        facts[<int>capi.TOPOGRAPHIC_ERROR] = fit.topographic_error
    return release(&session.scratch, status)
