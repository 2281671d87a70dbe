# Reorder the `n` indices in `order` so that keys[order[i]] ascends. Equal keys keep their order.
# `spare` holds n indices. No key may be NaN.
cdef void sort_by_key(
    Py_ssize_t* order, Py_ssize_t n, const double* keys, Py_ssize_t* spare
) noexcept nogil


cdef inline void argsort(
    const double* keys, Py_ssize_t n, Py_ssize_t* order, Py_ssize_t* spare
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        order[i] = i
    sort_by_key(order, n, keys, spare)
