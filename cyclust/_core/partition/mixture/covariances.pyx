"""The likeliest covariances of each model, from the scatter matrices (Celeux and Govaert 1995).

Along given axes, a model is one of six rules for the variances. The axes are the columns, each
component's eigenvectors, or shared ones, which Jacobi rotations improve a pair at a time (as Flury
and Gautschi 1986 do). Iterative rules begin where they last ended and never lower the likelihood.
An update costs k d, or k d^3 with an orientation.
"""

from libc.math cimport copysign, exp, fabs, hypot, log, sqrt
from libc.string cimport memcpy

from cyclust._core.linalg.cholesky cimport cholesky, invert_lower, log_determinant
from cyclust._core.linalg.eigen cimport symmetric_eigen
from cyclust._core.linalg.vectors cimport (
    add_multiple, dot, mirror_lower, rotate, set_multiple, set_zero,
)
from cyclust._core.partition.mixture.models cimport (
    EEE, EQUAL, EVV, IDENTITY, VARIABLE, VEE, VVV, covariance_size, is_oriented, orientation_of,
    shape_of, volume_of,
)
from cyclust._core.runtime.memory cimport take_doubles
from cyclust._core.runtime.status cimport DEGENERATE, OK, STOPPED
from cyclust._core.runtime.threads cimport Task, parallel_for, stopped

cdef enum:
    COLD_ROUNDS = 200
    WARM_ROUNDS = 2         # EM itself repeats them
    UNPOLLED_WIDTH = 32

cdef double SETTLED = 1e-9


cdef inline Py_ssize_t spare_size(const Scatter* S) noexcept nogil:
    return covariance_size(S.model, S.width) + 2 * S.width


cdef Scatter new_scatter(
    Model model, Py_ssize_t k, Py_ssize_t width, Py_ssize_t rank, Scratch* keep
) noexcept nogil:
    cdef Scatter S
    S.model, S.k, S.width, S.rank, S.run = model, k, width, rank, keep.run
    S.volumes, S.axes, S.warm, S.failed = NULL, NULL, False, False
    S.counts, S.spectra = take_doubles(keep, k), take_doubles(keep, k * width)
    S.matrices = take_doubles(keep, k * width * width * is_oriented(model))
    S.pooled = take_doubles(keep, spare_size(&S))
    S.spare = take_doubles(keep, k * spare_size(&S) * is_oriented(model))
    return S


cdef inline bint halted(const Scatter* S) noexcept nogil:
    return S.width > UNPOLLED_WIDTH and stopped(S.run)


cdef inline int rounds(const Scatter* S) noexcept nogil:
    return WARM_ROUNDS if S.warm else COLD_ROUNDS


cdef inline double* matrix_of(const Scatter* S, Py_ssize_t c) noexcept nogil:
    return S.matrices + c * S.width * S.width


cdef inline double* spare_of(const Scatter* S, Py_ssize_t c) noexcept nogil:
    return S.spare + c * spare_size(S)


cdef Status for_each(Scatter* S, Task task) noexcept nogil:
    S.failed = False
    cdef Status status = parallel_for(S.run, task, S, S.k, S.k * <double>S.width ** 3)
    return DEGENERATE if status == OK and S.failed else status


cdef inline double total_of(const double* values, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    cdef double total = 0
    for i in range(count):
        total += values[i]
    return total


cdef void pool(const Scatter* S, const double* parts, Py_ssize_t size) noexcept nogil:
    """The likeliest shared part, given the volumes."""
    cdef double count = total_of(S.counts, S.k)
    cdef Py_ssize_t c
    set_zero(S.pooled, size)
    for c in range(S.k):
        add_multiple(S.pooled, 1 / (count * S.volumes[c]), parts + c * size, size)


cdef void share_pooled(const Scatter* S, double* parts, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t c
    for c in range(S.k):
        set_multiple(parts + c * size, S.volumes[c], S.pooled, size)


cdef void divide_by_counts(const Scatter* S, double* parts, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t c
    for c in range(S.k):
        set_multiple(parts + c * size, 1 / S.counts[c], parts + c * size, size)


cdef void equalize_volumes(const Scatter* S, double* parts, Py_ssize_t size) noexcept nogil:
    """`volumes` holds those of the scatter."""
    cdef double volume = total_of(S.volumes, S.k) / total_of(S.counts, S.k)
    cdef Py_ssize_t c
    for c in range(S.k):
        set_multiple(parts + c * size, volume / S.volumes[c], parts + c * size, size)


cdef double refit_volumes(
    const Scatter* S, const double* parts, const double* precision, Py_ssize_t size
) noexcept nogil:
    """The likeliest volumes, given the shared part's inverse. Returns their largest change."""
    cdef double volume, change = 0
    cdef Py_ssize_t c
    for c in range(S.k):
        volume = dot(parts + c * size, precision, size) / (S.width * S.counts[c])
        change = max(change, fabs(volume / S.volumes[c] - 1))
        S.volumes[c] = volume
    return change


cdef void fit_spheres(const Scatter* S) noexcept nogil:
    cdef double pooled = total_of(S.spectra, S.k * S.width) / total_of(S.counts, S.k), variance
    cdef Py_ssize_t c, j
    for c in range(S.k):
        variance = total_of(S.spectra + c * S.width, S.width) / S.counts[c]
        variance = pooled if volume_of(S.model) == EQUAL else variance
        for j in range(S.width):
            S.spectra[c * S.width + j] = variance / S.rank


cdef void fit_shared_shape(const Scatter* S) noexcept nogil:
    cdef double* precision = S.pooled + S.width
    cdef Py_ssize_t j, _
    for _ in range(rounds(S)):
        pool(S, S.spectra, S.width)
        if volume_of(S.model) == EQUAL:
            break
        for j in range(S.width):
            precision[j] = 1 / S.pooled[j]
        if not refit_volumes(S, S.spectra, precision, S.width) > SETTLED:
            break
    share_pooled(S, S.spectra, S.width)


cdef void fit_spectra(const Scatter* S) noexcept nogil:
    """Replace the scatter along each axis by the variance along it."""
    cdef Py_ssize_t c, j
    cdef double logs
    if shape_of(S.model) == IDENTITY:
        fit_spheres(S)
    elif shape_of(S.model) == EQUAL:
        fit_shared_shape(S)
    elif volume_of(S.model) == VARIABLE:
        divide_by_counts(S, S.spectra, S.width)
    else:
        for c in range(S.k):
            logs = 0
            for j in range(S.width):
                logs += log(S.spectra[c * S.width + j])
            S.volumes[c] = exp(logs / S.width)
        equalize_volumes(S, S.spectra, S.width)


cdef void compose(
    const Scatter* S, const double* axes, const double* spectrum, double* out
) noexcept nogil:
    """axes' diag(spectrum) axes, or axes' axes if there is no spectrum."""
    cdef Py_ssize_t w = S.width, a, i
    cdef double variance
    set_zero(out, w * w)
    for a in range(w):
        if halted(S):
            return
        variance = spectrum[a] if spectrum else 1.0
        for i in range(w):
            if axes[a * w + i]:
                add_multiple(out + i * w, axes[a * w + i] * variance, axes + a * w, i + 1)
    mirror_lower(out, w)


cdef Status fit_proportional(Scatter* S) noexcept nogil:
    cdef Py_ssize_t size = S.width * S.width, _
    cdef double* root = S.spare
    cdef Status status = OK
    for _ in range(rounds(S)):
        pool(S, S.matrices, size)
        memcpy(root, S.pooled, size * sizeof(double))
        status = cholesky(root, S.width, S.run)
        if status == OK:
            status = invert_lower(root, S.width, root + size, S.run)
        if status != OK or halted(S):
            return status
        compose(S, root, NULL, S.axes)
        if not refit_volumes(S, S.matrices, S.axes, size) > SETTLED:
            break
    share_pooled(S, S.matrices, size)
    return OK


cdef void measure_task(void* data, Py_ssize_t c, int thread) noexcept nogil:
    cdef Scatter* S = <Scatter*>data
    memcpy(spare_of(S, c), matrix_of(S, c), S.width * S.width * sizeof(double))
    if cholesky(spare_of(S, c), S.width, S.run) != OK:
        S.failed = True
    S.volumes[c] = exp(log_determinant(spare_of(S, c), S.width) / S.width)


cdef void decompose_task(void* data, Py_ssize_t c, int thread) noexcept nogil:
    cdef Scatter* S = <Scatter*>data
    cdef Py_ssize_t w = S.width
    cdef double* axes = spare_of(S, c)
    memcpy(axes, matrix_of(S, c), w * w * sizeof(double))
    if symmetric_eigen(axes, w, S.spectra + c * w, axes + w * w, S.run) != OK:
        S.failed = True


cdef void compose_task(void* data, Py_ssize_t c, int thread) noexcept nogil:
    cdef Scatter* S = <Scatter*>data
    cdef const double* axes = S.axes if orientation_of(S.model) == EQUAL else spare_of(S, c)
    compose(S, axes, S.spectra + c * S.width, matrix_of(S, c))


cdef void turn_task(void* data, Py_ssize_t c, int thread) noexcept nogil:
    """Express a scatter matrix in the shared axes."""
    cdef Scatter* S = <Scatter*>data
    cdef Py_ssize_t w = S.width, a, i
    cdef double* matrix = matrix_of(S, c)
    cdef double* turned = spare_of(S, c)
    cdef double* image = turned + w * w
    for a in range(w):
        if halted(S):
            return
        set_zero(image, w)
        for i in range(w):
            add_multiple(image, S.axes[a * w + i], matrix + i * w, w)
        for i in range(a + 1):
            turned[a * w + i] = turned[i * w + a] = dot(image, S.axes + i * w, w)
    memcpy(matrix, turned, w * w * sizeof(double))


cdef void fit_along_axes(const Scatter* S) noexcept nogil:
    cdef Py_ssize_t c, j
    for c in range(S.k):
        for j in range(S.width):
            S.spectra[c * S.width + j] = matrix_of(S, c)[j * S.width + j]
    fit_spectra(S)


cdef double turn_pair(const Scatter* S, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    """Rotate two axes to the best angle t for the present variances, and return the gain.

    The sum of squares is a constant plus along cos(2 t) + across sin(2 t).
    """
    cdef Py_ssize_t w = S.width, c, a
    cdef double along = 0, across = 0, contrast, reach, cosine, sine
    cdef double* matrix
    for c in range(S.k):
        matrix, contrast = matrix_of(S, c), 1 / S.spectra[c * w + i] - 1 / S.spectra[c * w + j]
        along += contrast * (matrix[i * w + i] - matrix[j * w + j]) / 2
        across += contrast * matrix[i * w + j]
    if not across:
        return 0
    reach = hypot(along, across)
    if along < 0:
        cosine = sqrt((1 - along / reach) / 2)
        sine = -across / reach / (2 * cosine)
    else:
        sine = copysign(sqrt((1 + along / reach) / 2), -across)
        cosine = -across / reach / (2 * sine)
    rotate(S.axes + i * w, S.axes + j * w, cosine, sine, w)
    for c in range(S.k):
        matrix = matrix_of(S, c)
        rotate(matrix + i * w, matrix + j * w, cosine, sine, w)
        rotate(matrix + i * w + i, matrix + i * w + j, cosine, sine, 1)
        rotate(matrix + j * w + i, matrix + j * w + j, cosine, sine, 1)
        for a in range(w):
            matrix[a * w + i], matrix[a * w + j] = matrix[i * w + a], matrix[j * w + a]
    return along + reach


cdef Status fit_shared_axes(Scatter* S) noexcept nogil:
    cdef Py_ssize_t w = S.width, i, j, _
    cdef Status status = OK
    cdef double gain
    if not S.warm:
        pool(S, S.matrices, w * w)
        memcpy(S.axes, S.pooled, w * w * sizeof(double))
        status = symmetric_eigen(S.axes, w, S.spectra, S.spare, S.run)
    if status == OK:
        status = for_each(S, turn_task)
    if status != OK:
        return status
    fit_along_axes(S)
    # In many dimensions the first sweeps need not settle what EM's next steps will.
    for _ in range(max(min(rounds(S), 20 * COLD_ROUNDS // (w * w)), 1)):
        gain = 0
        for i in range(w):
            if halted(S):
                return STOPPED
            for j in range(i):
                gain += turn_pair(S, i, j)
        fit_along_axes(S)
        if not gain > SETTLED * SETTLED * total_of(S.counts, S.k):
            break
    return for_each(S, compose_task)


cdef Status estimate_covariances(Scatter* S) noexcept nogil:
    cdef Py_ssize_t size = S.width * S.width, c
    cdef Status status = OK
    if not S.warm:
        for c in range(S.k):
            S.volumes[c] = 1
    if not is_oriented(S.model):
        fit_spectra(S)
    elif S.model == VVV:
        divide_by_counts(S, S.matrices, size)
    elif S.model == EEE:
        pool(S, S.matrices, size)
        share_pooled(S, S.matrices, size)
    elif S.model == VEE:
        status = fit_proportional(S)
    elif S.model == EVV:
        status = for_each(S, measure_task)
        equalize_volumes(S, S.matrices, size)
    elif orientation_of(S.model) == EQUAL:
        status = fit_shared_axes(S)
    else:
        status = for_each(S, decompose_task)
        if status == OK:
            fit_spectra(S)
            status = for_each(S, compose_task)
    S.warm = True
    return STOPPED if halted(S) else status
