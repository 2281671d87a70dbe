"""Trees for the C API."""

from libc.stdint cimport int32_t

from cyclust cimport capi
from cyclust._capi.session cimport Session, begin, both
from cyclust._core.hierarchy cimport agglomerative as merging
from cyclust._core.hierarchy cimport divisive as splitting
from cyclust._core.hierarchy cimport leaf_order
from cyclust._core.hierarchy.cuts cimport BY_COUNT, cut_tree
from cyclust._core.hierarchy.nodes cimport Tree, read_tree
from cyclust._core.kernels.linkages cimport Linkage
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release
from cyclust._core.runtime.status cimport BAD_ARGUMENT, OK, Status
from cyclust._core.runtime.threads cimport Run, new_run


cdef int agglomerative(Input input, int linkage, double* tree) noexcept nogil:
    cdef Session session
    cdef bint usable = tree != NULL and 0 <= linkage <= capi.MEDIAN
    cdef Status status = begin(&session, input, usable, False)
    if status == OK:
        status = merging.agglomerative(&session.X, <Linkage>linkage, tree, &session.run)
    return release(&session.scratch, status)


cdef int divisive(Input input, int rule, double* tree) noexcept nogil:
    cdef Session session
    cdef bint usable = tree != NULL and 0 <= rule <= capi.BISECTING
    cdef Status status = begin(&session, input, usable, False)
    if status == OK:
        status = splitting.divisive(&session.X, <splitting.Splitting>rule, tree, &session.run)
    return release(&session.scratch, status)


cdef int order_leaves(Input input, const double* tree, double* ordered) noexcept nogil:
    cdef Session session
    cdef Tree nodes
    cdef Status status = begin(&session, input, both(tree, ordered), False)
    if status == OK:
        status = read_tree(&nodes, tree, input.n, &session.scratch)
    if status == OK:
        status = leaf_order.order_leaves(&nodes, &session.X, ordered, &session.run)
    return release(&session.scratch, status)


cdef int cut(const double* tree, Py_ssize_t n, Py_ssize_t k, int* labels) noexcept nogil:
    if not (both(tree, labels) and 1 <= k <= n):
        return BAD_ARGUMENT
    cdef Run run = new_run(1, NULL, NULL)
    cdef Scratch scratch = new_scratch(&run)
    cdef Tree nodes
    cdef Status status = read_tree(&nodes, tree, n, &scratch)
    if status == OK:
        status = cut_tree(&nodes, BY_COUNT, k, <int32_t*>labels, &k, &run)
    return release(&scratch, status)
