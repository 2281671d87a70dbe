"""Indices of a clustering for the C API."""

from libc.math cimport NAN, isnan
from libc.stdint cimport int32_t

from cyclust cimport capi
from cyclust._capi.session cimport Session, begin, both
from cyclust._core.runtime.matrix cimport has_centers
from cyclust._core.runtime.memory cimport release, take_doubles
from cyclust._core.runtime.status cimport BAD_ARGUMENT, NO_MEMORY, OK, Status
from cyclust._core.validity.dunn cimport dunn
from cyclust._core.validity.labellings cimport Labellings
from cyclust._core.validity.scatter cimport (
    Scatter, calinski_harabasz, davies_bouldin, measure_scatter,
)
from cyclust._core.validity.silhouette cimport silhouettes


cdef Status mean_silhouette(Session* session, Labellings labels, double* mean) noexcept nogil:
    cdef Py_ssize_t n = session.X.n, known = 0, i
    cdef double* widths = take_doubles(&session.scratch, n)
    cdef double sum = 0
    if not widths:
        return NO_MEMORY
    cdef Status status = silhouettes(&session.X, labels, NULL, n, widths, &session.run)
    for i in range(n if status == OK else 0):
        if not isnan(widths[i]):
            sum += widths[i]
            known += 1
    mean[0] = sum / known if known else NAN
    return status


cdef Status from_means(
    Session* session, Labellings labels, int index, double* value
) noexcept nogil:
    cdef Scatter scatter
    if not has_centers(session.X.metric):
        return BAD_ARGUMENT
    cdef Status status = measure_scatter(
        &scatter, &session.X, labels.labels, labels.ks[0], &session.scratch
    )
    if status == OK and index == capi.DAVIES_BOULDIN:
        return davies_bouldin(&scatter, value, &session.scratch)
    if status == OK:
        value[0] = calinski_harabasz(&scatter)
    return status


cdef int score(
    Input input, Py_ssize_t k, const int* labels, int index, double* value
) noexcept nogil:
    cdef Labellings one = Labellings(<const int32_t*>labels, &k, 1)
    cdef Session session
    cdef bint usable = both(labels, value) and 0 <= index <= capi.DUNN
    cdef Status status = begin(&session, input, usable, False)
    if status == OK and index == capi.SILHOUETTE:
        status = mean_silhouette(&session, one, value)
    elif status == OK and index == capi.DUNN:
        status = dunn(&session.X, one, value, &session.run)
    elif status == OK:
        status = from_means(&session, one, index, value)
    return release(&session.scratch, status)


cdef int silhouette_samples(
    Input input, Py_ssize_t k, const int* labels, double* widths
) noexcept nogil:
    cdef Labellings one = Labellings(<const int32_t*>labels, &k, 1)
    cdef Session session
    cdef Status status = begin(&session, input, both(labels, widths), False)
    if status == OK:
        status = silhouettes(&session.X, one, NULL, input.n, widths, &session.run)
    return release(&session.scratch, status)
