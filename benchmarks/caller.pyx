# cython: boundscheck=False
"""Someone else's extension, which calls cyclust's C API without the GIL."""

import numpy as np

from libc.math cimport sqrt

from cyclust cimport capi

ctypedef fused cell:
    float
    double

METRICS = {
    "euclidean": capi.EUCLIDEAN, "manhattan": capi.MANHATTAN, "cosine": capi.COSINE,
    "correlation": capi.CORRELATION,
}

cpdef enum Function:
    KMEANS, ASSIGN, FUZZY_CMEANS, FUZZY_MEMBERSHIPS, SOM, GAUSSIAN_MIXTURE
    AGGLOMERATIVE, DIVISIVE, ORDER_LEAVES, CUT_TREE, SCORE, SILHOUETTE_SAMPLES


cdef class Call:
    """The options, and room for what the functions read and write."""

    cdef capi.Options* options
    cdef const double[::1] weights
    cdef public double[:, ::1] centers, memberships, tree, ordered
    cdef public double[::1] values
    cdef public int[::1] labels

    def __cinit__(self, metric, weights=None, steps=None):
        """With ``steps``, a fit makes that many plain updates from ``centers``."""
        self.options = capi.options_new()
        if not self.options:
            raise MemoryError
        settings = {capi.METRIC: METRICS[metric], capi.FUZZIFIER: 1.3, capi.COVARIANCE: capi.VVI}
        if steps:
            settings |= {capi.INIT: capi.GIVEN_CENTERS, capi.REFINE: 0, capi.TOL: 0}
            settings |= {capi.MAX_ITER: steps, capi.EPOCHS: steps}
        for option, value in settings.items():
            check(capi.options_set(self.options, option, value))
        if weights is not None:
            self.weights = weights
            check(capi.options_set_weights(self.options, &self.weights[0]))
        self.centers = self.memberships = self.tree = self.ordered = np.empty((1, 1))
        self.values, self.labels = np.empty(1), np.empty(1, np.intc)

    def __dealloc__(self):
        capi.options_free(self.options)

    def run(self, Function function, const cell[:, ::1] X, Py_ssize_t k):
        cdef int status
        with nogil:
            status = dispatch(self, function, &X[0, 0], X.shape[0], X.shape[1], k)
        check(status)


cdef int check(int status) except -1:
    if status != capi.OK:
        raise ValueError(capi.status_message(status).decode())
    return 0


cdef int dispatch(
    Call call, Function function, const cell* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t k
) noexcept nogil:
    cdef capi.Options* options = call.options
    cdef double* centers = &call.centers[0, 0]
    cdef double* shares = &call.memberships[0, 0]
    cdef double* tree = &call.tree[0, 0]
    cdef double* values = &call.values[0]
    cdef int* labels = &call.labels[0]
    if cell is float:
        kmeans, assign, som = capi.kmeans_f32, capi.assign_f32, capi.som_f32
        fuzzy_cmeans, memberships = capi.fuzzy_cmeans_f32, capi.fuzzy_memberships_f32
        mixture, order_leaves = capi.gaussian_mixture_f32, capi.order_leaves_f32
        agglomerative, divisive = capi.agglomerative_f32, capi.divisive_f32
        score, silhouettes = capi.score_f32, capi.silhouette_samples_f32
    else:
        kmeans, assign, som = capi.kmeans_f64, capi.assign_f64, capi.som_f64
        fuzzy_cmeans, memberships = capi.fuzzy_cmeans_f64, capi.fuzzy_memberships_f64
        mixture, order_leaves = capi.gaussian_mixture_f64, capi.order_leaves_f64
        agglomerative, divisive = capi.agglomerative_f64, capi.divisive_f64
        score, silhouettes = capi.score_f64, capi.silhouette_samples_f64
    if function == KMEANS:
        return kmeans(X, n, d, k, options, centers, labels, NULL)
    if function == ASSIGN:
        return assign(X, n, d, k, options, centers, labels)
    if function == FUZZY_CMEANS:
        return fuzzy_cmeans(X, n, d, k, options, centers, labels, shares, NULL)
    if function == FUZZY_MEMBERSHIPS:
        return memberships(X, n, d, k, options, centers, 1.3, shares)
    if function == SOM:
        return som(X, n, d, <int>sqrt(k), k // <int>sqrt(k), options, centers, labels, NULL)
    if function == GAUSSIAN_MIXTURE:
        return mixture(X, n, d, k, options, centers, labels, values, NULL, shares, NULL)
    if function == AGGLOMERATIVE:
        return agglomerative(X, n, d, capi.AVERAGE, options, tree)
    if function == DIVISIVE:
        return divisive(X, n, d, capi.DIANA, options, tree)
    if function == ORDER_LEAVES:
        return order_leaves(X, n, d, options, tree, &call.ordered[0, 0])
    if function == CUT_TREE:
        return capi.cut_tree(tree, n, k, labels)
    if function == SCORE:
        return score(X, n, d, k, options, labels, capi.DAVIES_BOULDIN, values)
    return silhouettes(X, n, d, k, options, labels, values)
