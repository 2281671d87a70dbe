"""The stable C-level surface, declared in capi.pxd. It has nothing for Python callers."""

from libc.math cimport NAN, isfinite
from libc.stdlib cimport calloc, free

from cyclust._capi cimport indices, mixtures, partition, trees
from cyclust._capi.session cimport N_OPTIONS, Input, Settings

cdef const char* MESSAGES[11]
MESSAGES[:] = [
    b"success",
    b"an argument or option is out of range",
    b"not enough memory",
    b"stopped by the callback",
    b"a cell is infinite, or the distances overflow",
    b"a row has no observed cell",
    b"a row is constant under correlation, or all zero under cosine",
    b"there are fewer distinct rows than clusters",
    b"the given distances are negative, asymmetric or not zero on the diagonal",
    b"a pair of rows shares too few columns to have a distance",
    b"the model cannot be estimated from these rows",
]


cdef int abi_version() noexcept nogil:
    return ABI_VERSION


cdef const char* status_message(int status) noexcept nogil:
    if not 0 <= status <= DEGENERATE:
        return b"unknown status"
    return MESSAGES[status]


cdef Options* options_new() noexcept nogil:
    cdef Settings* settings = <Settings*>calloc(1, sizeof(Settings))
    cdef int option
    for option in range(N_OPTIONS if settings else 0):
        settings.values[option] = NAN
    return <Options*>settings


cdef void options_free(Options* options) noexcept nogil:
    free(options)


cdef int options_set(Options* options, int option, double value) noexcept nogil:
    if not (options != NULL and 0 <= option < N_OPTIONS and isfinite(value) and value >= 0):
        return BAD_ARGUMENT
    if option not in (TOL, FUZZIFIER, REGULARIZATION) and not FIRST_RADIUS <= option <= LAST_RATE:
        if value > 2147483647 or value != <int>value:
            return BAD_ARGUMENT
    (<Settings*>options).values[option] = value
    return OK


cdef int options_set_seed(Options* options, unsigned long long seed) noexcept nogil:
    if not options:
        return BAD_ARGUMENT
    (<Settings*>options).seed = seed
    return OK


cdef int options_set_weights(Options* options, const double* weights) noexcept nogil:
    if not options:
        return BAD_ARGUMENT
    (<Settings*>options).weights = weights
    return OK


cdef int options_set_callback(Options* options, Callback callback, void* user) noexcept nogil:
    if not options:
        return BAD_ARGUMENT
    (<Settings*>options).callback, (<Settings*>options).user = callback, user
    return OK


cdef int kmeans_f32(
    const float* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t k, const Options* options,
    double* centers, int* labels, double* facts,
) noexcept nogil:
    return partition.kmeans(Input(X, True, n, d, options), k, centers, labels, facts)


cdef int kmeans_f64(
    const double* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t k, const Options* options,
    double* centers, int* labels, double* facts,
) noexcept nogil:
    return partition.kmeans(Input(X, False, n, d, options), k, centers, labels, facts)


cdef int assign_f32(
    const float* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t k, const Options* options,
    const double* centers, int* labels,
) noexcept nogil:
    return partition.assign(Input(X, True, n, d, options), k, centers, labels)


cdef int assign_f64(
    const double* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t k, const Options* options,
    const double* centers, int* labels,
) noexcept nogil:
    return partition.assign(Input(X, False, n, d, options), k, centers, labels)


cdef int fuzzy_cmeans_f32(
    const float* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t k, const Options* options,
    double* centers, int* labels, double* memberships, double* facts,
) noexcept nogil:
    return partition.fuzzy_cmeans(
        Input(X, True, n, d, options), k, centers, labels, memberships, facts
    )


cdef int fuzzy_cmeans_f64(
    const double* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t k, const Options* options,
    double* centers, int* labels, double* memberships, double* facts,
) noexcept nogil:
    return partition.fuzzy_cmeans(
        Input(X, False, n, d, options), k, centers, labels, memberships, facts
    )


cdef int fuzzy_memberships_f32(
    const float* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t k, const Options* options,
    const double* centers, double m, double* memberships,
) noexcept nogil:
    return partition.fuzzy_memberships(Input(X, True, n, d, options), k, centers, m, memberships)


cdef int fuzzy_memberships_f64(
    const double* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t k, const Options* options,
    const double* centers, double m, double* memberships,
) noexcept nogil:
    return partition.fuzzy_memberships(Input(X, False, n, d, options), k, centers, m, memberships)


cdef int som_f32(
    const float* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t rows, Py_ssize_t columns,
    const Options* options, double* centers, int* labels, double* facts,
) noexcept nogil:
    return partition.som(Input(X, True, n, d, options), rows, columns, centers, labels, facts)


cdef int som_f64(
    const double* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t rows, Py_ssize_t columns,
    const Options* options, double* centers, int* labels, double* facts,
) noexcept nogil:
    return partition.som(Input(X, False, n, d, options), rows, columns, centers, labels, facts)


cdef int gaussian_mixture_f32(
    const float* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t k, const Options* options,
    double* centers, int* labels, double* weights, double* covariances, double* memberships,
    double* facts,
) noexcept nogil:
    return mixtures.gaussian_mixture(
        Input(X, True, n, d, options), k, centers, labels, weights, covariances, memberships, facts
    )


cdef int gaussian_mixture_f64(
    const double* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t k, const Options* options,
    double* centers, int* labels, double* weights, double* covariances, double* memberships,
    double* facts,
) noexcept nogil:
    return mixtures.gaussian_mixture(
        Input(X, False, n, d, options), k, centers, labels, weights, covariances, memberships,
        facts,
    )


cdef int agglomerative_f32(
    const float* X, Py_ssize_t n, Py_ssize_t d, int linkage, const Options* options, double* tree
) noexcept nogil:
    return trees.agglomerative(Input(X, True, n, d, options), linkage, tree)


cdef int agglomerative_f64(
    const double* X, Py_ssize_t n, Py_ssize_t d, int linkage, const Options* options, double* tree
) noexcept nogil:
    return trees.agglomerative(Input(X, False, n, d, options), linkage, tree)


cdef int divisive_f32(
    const float* X, Py_ssize_t n, Py_ssize_t d, int splitting, const Options* options, double* tree
) noexcept nogil:
    return trees.divisive(Input(X, True, n, d, options), splitting, tree)


cdef int divisive_f64(
    const double* X, Py_ssize_t n, Py_ssize_t d, int splitting, const Options* options,
    double* tree,
) noexcept nogil:
    return trees.divisive(Input(X, False, n, d, options), splitting, tree)


cdef int order_leaves_f32(
    const float* X, Py_ssize_t n, Py_ssize_t d, const Options* options, const double* tree,
    double* ordered,
) noexcept nogil:
    return trees.order_leaves(Input(X, True, n, d, options), tree, ordered)


cdef int order_leaves_f64(
    const double* X, Py_ssize_t n, Py_ssize_t d, const Options* options, const double* tree,
    double* ordered,
) noexcept nogil:
    return trees.order_leaves(Input(X, False, n, d, options), tree, ordered)


cdef int score_f32(
    const float* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t k, const Options* options,
    const int* labels, int index, double* value,
) noexcept nogil:
    return indices.score(Input(X, True, n, d, options), k, labels, index, value)


cdef int score_f64(
    const double* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t k, const Options* options,
    const int* labels, int index, double* value,
) noexcept nogil:
    return indices.score(Input(X, False, n, d, options), k, labels, index, value)


cdef int silhouette_samples_f32(
    const float* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t k, const Options* options,
    const int* labels, double* widths,
) noexcept nogil:
    return indices.silhouette_samples(Input(X, True, n, d, options), k, labels, widths)


cdef int silhouette_samples_f64(
    const double* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t k, const Options* options,
    const int* labels, double* widths,
) noexcept nogil:
    return indices.silhouette_samples(Input(X, False, n, d, options), k, labels, widths)


cdef int cut_tree(const double* tree, Py_ssize_t n, Py_ssize_t k, int* labels) noexcept nogil:
    return trees.cut(tree, n, k, labels)
