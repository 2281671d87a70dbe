"""Someone else's extension. It calls every function of cyclust's C API without the GIL."""

import numpy as np

from cyclust cimport capi

if capi.abi_version() != capi.ABI_VERSION:
    raise ImportError("this module was built for another version of cyclust's C API")

ctypedef fused cell:
    float
    double


cdef int check(int status) except -1:
    if status != capi.OK:
        raise ValueError(status, capi.status_message(status).decode())
    return 0


cdef int give_up(void* user, double done, double total) noexcept nogil:
    return 1


cdef class Options:
    cdef capi.Options* handle
    cdef const double[::1] weights

    def __cinit__(self, values=(), seed=0, weights=None, impatient=False):
        self.handle = capi.options_new()
        if not self.handle:
            raise MemoryError
        for option, value in dict(values).items():
            check(capi.options_set(self.handle, option, value))
        check(capi.options_set_seed(self.handle, seed))
        if weights is not None:
            self.weights = weights
            check(capi.options_set_weights(self.handle, &self.weights[0]))
        if impatient:
            check(capi.options_set_callback(self.handle, give_up, NULL))

    def __dealloc__(self):
        capi.options_free(self.handle)


cdef class Fit:
    """Room for what a partition method writes."""

    cdef readonly double[:, ::1] centers, memberships
    cdef readonly int[::1] labels
    cdef readonly double[::1] weights, covariances, facts

    def __init__(self, n, d, k, start=None, labels=None):
        self.centers = np.zeros((max(k, 1), d)) if start is None else np.array(start, float)
        self.memberships = np.zeros((n, max(k, 1)))
        self.weights, self.covariances = np.zeros(max(k, 1)), np.zeros(max(k, 1) * d * d)
        self.labels = np.zeros(n, np.intc) if labels is None else np.array(labels, np.intc)
        self.facts = np.zeros(capi.N_FACTS)


def plainest_kmeans(const double[:, ::1] X, Py_ssize_t k):
    cdef double[:, ::1] centers = np.empty((k, X.shape[1]))
    cdef int[::1] labels = np.empty(X.shape[0], np.intc)
    cdef int status
    with nogil:
        status = capi.kmeans_f64(
            &X[0, 0], X.shape[0], X.shape[1], k, NULL, &centers[0, 0], &labels[0], NULL
        )
    check(status)
    return labels.base


def statuses_of_null_pointers():
    cdef double[4] cells = [0, 1, 2, 3]
    cdef int[4] labels = [0, 0, 1, 1]
    return {
        capi.kmeans_f64(NULL, 4, 1, 2, NULL, cells, labels, NULL),
        capi.kmeans_f64(cells, 4, 1, 2, NULL, NULL, labels, NULL),
        capi.kmeans_f64(cells, -4, 1, 2, NULL, cells, labels, NULL),
        capi.assign_f64(cells, 4, 1, 2, NULL, cells, NULL),
        capi.agglomerative_f64(cells, 4, 1, capi.WARD, NULL, NULL),
        capi.score_f64(cells, 4, 1, 2, NULL, NULL, capi.DUNN, cells),
        capi.cut_tree(NULL, 4, 2, labels),
        capi.options_set(NULL, capi.TOL, 0),
    }


def cut_tree(const double[:, ::1] tree, Py_ssize_t k):
    cdef int[::1] labels = np.empty(tree.shape[0] + 1, np.intc)
    cdef int status
    with nogil:
        status = capi.cut_tree(&tree[0, 0], labels.shape[0], k, &labels[0])
    check(status)
    return labels.base


def kmeans(const cell[:, ::1] X, Py_ssize_t k, Options options, start=None):
    cdef Py_ssize_t n = X.shape[0], d = X.shape[1]
    cdef Fit fit = Fit(n, d, k, start)
    cdef int status
    with nogil:
        status = (capi.kmeans_f32 if cell is float else capi.kmeans_f64)(
            &X[0, 0], n, d, k, options.handle, &fit.centers[0, 0], &fit.labels[0], &fit.facts[0]
        )
    check(status)
    return fit


def assign(const cell[:, ::1] X, const double[:, ::1] centers, Options options):
    cdef Py_ssize_t n = X.shape[0], d = X.shape[1]
    cdef int[::1] labels = np.empty(n, np.intc)
    cdef int status
    with nogil:
        status = (capi.assign_f32 if cell is float else capi.assign_f64)(
            &X[0, 0], n, d, centers.shape[0], options.handle, &centers[0, 0], &labels[0]
        )
    check(status)
    return labels.base


def fuzzy_cmeans(const cell[:, ::1] X, Py_ssize_t k, Options options, start=None):
    cdef Py_ssize_t n = X.shape[0], d = X.shape[1]
    cdef Fit fit = Fit(n, d, k, start)
    cdef int status
    with nogil:
        status = (capi.fuzzy_cmeans_f32 if cell is float else capi.fuzzy_cmeans_f64)(
            &X[0, 0], n, d, k, options.handle, &fit.centers[0, 0], &fit.labels[0],
            &fit.memberships[0, 0], &fit.facts[0]
        )
    check(status)
    return fit


def fuzzy_memberships(
    const cell[:, ::1] X, const double[:, ::1] centers, double m, Options options
):
    cdef Py_ssize_t n = X.shape[0], d = X.shape[1]
    cdef double[:, ::1] out = np.empty((n, centers.shape[0]))
    cdef int status
    with nogil:
        status = (capi.fuzzy_memberships_f32 if cell is float else capi.fuzzy_memberships_f64)(
            &X[0, 0], n, d, centers.shape[0], options.handle, &centers[0, 0], m, &out[0, 0]
        )
    check(status)
    return out.base


def som(const cell[:, ::1] X, Py_ssize_t rows, Py_ssize_t columns, Options options, start=None):
    cdef Py_ssize_t n = X.shape[0], d = X.shape[1]
    cdef Fit fit = Fit(n, d, rows * columns, start)
    cdef int status
    with nogil:
        status = (capi.som_f32 if cell is float else capi.som_f64)(
            &X[0, 0], n, d, rows, columns, options.handle, &fit.centers[0, 0], &fit.labels[0],
            &fit.facts[0]
        )
    check(status)
    return fit


def gaussian_mixture(const cell[:, ::1] X, Py_ssize_t k, Options options, start=None, labels=None):
    cdef Py_ssize_t n = X.shape[0], d = X.shape[1]
    cdef Fit fit = Fit(n, d, k, start, labels)
    cdef int status
    with nogil:
        status = (capi.gaussian_mixture_f32 if cell is float else capi.gaussian_mixture_f64)(
            &X[0, 0], n, d, k, options.handle, &fit.centers[0, 0], &fit.labels[0], &fit.weights[0],
            &fit.covariances[0], &fit.memberships[0, 0], &fit.facts[0]
        )
    check(status)
    return fit


def agglomerative(const cell[:, ::1] X, int linkage, Options options):
    cdef Py_ssize_t n = X.shape[0], d = X.shape[1]
    cdef double[:, ::1] tree = np.empty((n, 4))
    cdef int status
    with nogil:
        status = (capi.agglomerative_f32 if cell is float else capi.agglomerative_f64)(
            &X[0, 0], n, d, linkage, options.handle, &tree[0, 0]
        )
    check(status)
    return tree.base[:n - 1]


def divisive(const cell[:, ::1] X, int splitting, Options options):
    cdef Py_ssize_t n = X.shape[0], d = X.shape[1]
    cdef double[:, ::1] tree = np.empty((n, 4))
    cdef int status
    with nogil:
        status = (capi.divisive_f32 if cell is float else capi.divisive_f64)(
            &X[0, 0], n, d, splitting, options.handle, &tree[0, 0]
        )
    check(status)
    return tree.base[:n - 1]


def order_leaves(const cell[:, ::1] X, const double[:, ::1] tree, Options options):
    cdef Py_ssize_t n = X.shape[0], d = X.shape[1]
    cdef double[:, ::1] ordered = np.empty((n - 1, 4))
    cdef int status
    with nogil:
        status = (capi.order_leaves_f32 if cell is float else capi.order_leaves_f64)(
            &X[0, 0], n, d, options.handle, &tree[0, 0], &ordered[0, 0]
        )
    check(status)
    return ordered.base


def score(const cell[:, ::1] X, const int[::1] labels, Py_ssize_t k, int index, Options options):
    cdef Py_ssize_t n = X.shape[0], d = X.shape[1]
    cdef double value
    cdef int status
    with nogil:
        status = (capi.score_f32 if cell is float else capi.score_f64)(
            &X[0, 0], n, d, k, options.handle, &labels[0], index, &value
        )
    check(status)
    return value


def silhouette_samples(const cell[:, ::1] X, const int[::1] labels, Py_ssize_t k, Options options):
    cdef Py_ssize_t n = X.shape[0], d = X.shape[1]
    cdef double[::1] widths = np.empty(n)
    cdef int status
    with nogil:
        status = (capi.silhouette_samples_f32 if cell is float else capi.silhouette_samples_f64)(
            &X[0, 0], n, d, k, options.handle, &labels[0], &widths[0]
        )
    check(status)
    return widths.base
