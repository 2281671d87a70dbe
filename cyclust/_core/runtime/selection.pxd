# Bring the key of that rank, from 0, to its place: none before it is greater, and none after it is
# less. No key may be NaN.
cdef void select(double* keys, Py_ssize_t count, Py_ssize_t rank) noexcept nogil
