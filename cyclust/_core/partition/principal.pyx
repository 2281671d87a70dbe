"""The first two principal components, for starting a map.

Large data are sampled by weight, one row from each of equal strata. The covariance is never formed:
the components are its Ritz vectors in a Krylov space (Lanczos 1950), which is the whole space if
there are few columns. Missing cells count as the column's mean. Cost: O(d) for each sampled row.
"""

from libc.math cimport isnan, sqrt

from cyclust._core.linalg.eigen cimport symmetric_eigen
from cyclust._core.linalg.vectors cimport add_multiple, dot, set_multiple, set_zero
from cyclust._core.rows.reading cimport copy_row
from cyclust._core.runtime.matrix cimport weight_of
from cyclust._core.runtime.memory cimport new_scratch, release, take_doubles, take_zeros
from cyclust._core.runtime.random cimport Random, random_stream, random_unit
from cyclust._core.runtime.sizes cimport clamp
from cyclust._core.runtime.status cimport NO_MEMORY, OK, STOPPED
from cyclust._core.runtime.threads cimport Run, stopped

cdef enum:
    SAMPLE_CELLS = 1 << 16
    LEAST_SAMPLE = 256
    MOST_SAMPLE = 4096
    KRYLOV_SIZE = 20

cdef struct Sample:
    double* rows
    double* shares          # of the weight
    Py_ssize_t n, d


cdef void draw(const Matrix* X, Sample* sample, Random* rng) noexcept nogil:
    cdef double total = 0 if X.weights else X.n, passed = weight_of(X, 0), mark
    cdef Py_ssize_t i, row = 0
    for i in range(X.n if X.weights else 0):
        total += X.weights[i]
    for i in range(sample.n):
        mark = (i + random_unit(rng)) * total / sample.n
        if sample.n == X.n:
            row = i
        elif X.weights:
            while passed <= mark and row < X.n - 1:
                row += 1
                passed += X.weights[row]
        else:
            row = min(<Py_ssize_t>mark, X.n - 1)
        copy_row(X, row, sample.rows + i * X.d)
        sample.shares[i] = weight_of(X, i) / total if sample.n == X.n else 1.0 / sample.n


cdef void center(
    Sample* sample, const double* origin, Outline* outline, double* seen
) noexcept nogil:
    cdef Py_ssize_t d = sample.d, i, j
    cdef double* row
    set_zero(seen, d)
    for i in range(sample.n):
        row = sample.rows + i * d
        for j in range(d):
            outline.mean[j] += 0.0 if isnan(row[j]) else sample.shares[i] * (row[j] - origin[j])
            seen[j] += 0.0 if isnan(row[j]) else sample.shares[i]
    for j in range(d):
        outline.mean[j] = origin[j] + (outline.mean[j] / seen[j] if seen[j] else 0.0)
    for i in range(sample.n):
        row = sample.rows + i * d
        for j in range(d):
            row[j] = 0.0 if isnan(row[j]) else row[j] - outline.mean[j]
            outline.spreads[j] += sample.shares[i] * row[j] * row[j]
    for j in range(d):
        outline.spreads[j] = sqrt(outline.spreads[j])


cdef void times_covariance(const Sample* sample, const double* vector, double* out) noexcept nogil:
    cdef const double* row
    cdef Py_ssize_t i
    set_zero(out, sample.d)
    for i in range(sample.n):
        row = sample.rows + i * sample.d
        add_multiple(out, sample.shares[i] * dot(row, vector, sample.d), row, sample.d)


cdef void extend(double* basis, Py_ssize_t count, Py_ssize_t d, Random* rng) noexcept nogil:
    """Make basis[count] a unit vector square to those before; a random one, if nothing is left."""
    cdef double* vector = basis + count * d
    cdef double before, after
    cdef Py_ssize_t i
    while True:
        before = dot(vector, vector, d)
        for i in range(2 * count):
            add_multiple(vector, -dot(vector, basis + i % count * d, d), basis + i % count * d, d)
        after = dot(vector, vector, d)
        if after > 1e-16 * before and after > 1e-280:
            set_multiple(vector, 1 / sqrt(after), vector, d)
            return
        for i in range(d):
            vector[i] = random_unit(rng) - 0.5


cdef Status find_axes(
    const Sample* sample, double* basis, Random* rng, Outline* outline, Run* run
) noexcept nogil:
    cdef Py_ssize_t d = sample.d, size = min(d, <Py_ssize_t>KRYLOV_SIZE), a, b
    cdef double[KRYLOV_SIZE * KRYLOV_SIZE] small
    cdef double[3 * KRYLOV_SIZE] values
    set_zero(basis, d)
    for a in range(size):
        if stopped(run):
            return STOPPED
        extend(basis, a, d, rng)
        times_covariance(sample, basis + a * d, basis + (a + 1) * d)
        for b in range(a + 1):
            small[a * size + b] = dot(basis + (a + 1) * d, basis + b * d, d)
    cdef Status status = symmetric_eigen(small, size, values, values + size, run)
    for a in range(min(size, 2) if status == OK else 0):
        outline.deviations[a] = sqrt(values[a]) if values[a] > 1e-13 * values[0] else 0
        for b in range(size):
            add_multiple(
                outline.axes + a * d, outline.deviations[a] * small[a * size + b], basis + b * d, d
            )
    return status


cdef Status outline_rows(const Matrix* X, Outline* outline, Scratch* keep) noexcept nogil:
    cdef Scratch scratch = new_scratch(keep.run)
    cdef Py_ssize_t d = X.d, n = min(X.n, clamp(SAMPLE_CELLS // d, LEAST_SAMPLE, MOST_SAMPLE))
    cdef Sample sample = Sample(take_doubles(&scratch, n * d), take_doubles(&scratch, n), n, d)
    cdef double* basis = take_doubles(&scratch, (KRYLOV_SIZE + 1) * d)
    cdef Random rng = random_stream(0, 0)
    outline.mean = <double*>take_zeros(keep, 4 * d, sizeof(double))
    if scratch.failed or keep.failed:
        return release(&scratch, NO_MEMORY)
    outline.spreads, outline.axes = outline.mean + d, outline.mean + 2 * d
    outline.deviations[0] = outline.deviations[1] = 0
    draw(X, &sample, &rng)
    center(&sample, X.origin, outline, basis)
    return release(&scratch, find_axes(&sample, basis, &rng, outline, keep.run))
