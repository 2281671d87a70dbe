"""The first look at the rows: are they usable, is any cell missing, and where do they lie?

Scaling by a power of two is exact, so it changes no answer. It is applied only to data whose
squares might leave the range of float32.
"""

from libc.math cimport INFINITY, fabs, frexp, isnan, ldexp

from cyclust._core.kernels.exact cimport Scan
from cyclust._core.rows.given cimport check_distances
from cyclust._core.rows.ranks cimport replace_by_ranks
from cyclust._core.rows.reading cimport exact, rows_per_read, to_working
from cyclust._core.runtime.matrix cimport (
    COSINE, EUCLIDEAN, SPEARMAN, cell, dense_matrix, is_given, is_spherical,
)
from cyclust._core.runtime.memory cimport new_scratch, release, take, take_doubles, take_zeros
from cyclust._core.runtime.sizes cimport ceil_div, clamp
from cyclust._core.runtime.status cimport (
    BAD_ARGUMENT, EMPTY_ROW, FLAT_ROW, INFINITE_CELL, NO_MEMORY, OK,
)
from cyclust._core.runtime.threads cimport Run, parallel_for

cdef enum:
    READS_PER_TASK = 32
    ORIGIN_SAMPLE = 24

cdef struct Finding:
    double peak
    bint incomplete, empty_row, flat_row

cdef struct Job:
    const Matrix* X
    Matrix raw
    Py_ssize_t step
    double* buffers
    Finding* findings       # one per thread


cdef Status survey(Matrix* X, Scratch* keep) noexcept nogil:
    cdef Status status
    if X.n < 1 or X.d < 1 or not weights_usable(X):
        return BAD_ARGUMENT
    if is_given(X.metric):
        status = check_distances(X, keep.run)
        X.scale = scale_for(X.peak)
        return status
    status = check_rows(X, keep.run)
    if status == OK and X.metric == SPEARMAN:
        status = replace_by_ranks(X, keep)
    if status != OK:
        return status
    X.scale = 1 if is_spherical(X.metric) else scale_for(X.peak)
    return find_origin(X, keep)


cdef Status cover(Matrix* X, const double* centers, Py_ssize_t k, Scratch* keep) noexcept nogil:
    cdef Scan found = exact.scan(centers, k * X.d)
    if found.incomplete or found.peak == INFINITY:
        return BAD_ARGUMENT
    if is_spherical(X.metric) or (X.peak > 0 and found.peak * X.scale <= 2.0 ** 44):
        return OK
    X.scale = scale_for(found.peak)
    return find_origin(X, keep)


cdef Status admit_centers(
    Matrix* X, const double* centers, Py_ssize_t k, double* working, Scratch* keep
) noexcept nogil:
    cdef Status status = NO_MEMORY if keep.failed else cover(X, centers, k, keep)
    return BAD_ARGUMENT if status == OK and not to_working(X, centers, k, working) else status


cdef double scale_for(double peak) noexcept nogil:
    cdef int exponent
    if peak == 0 or 2.0 ** -10 <= peak <= 2.0 ** 40:
        return 1
    frexp(peak, &exponent)
    return ldexp(1, min(30 - exponent, 1023))


cdef bint weights_usable(const Matrix* X) noexcept nogil:
    cdef double sum = 0
    cdef Py_ssize_t i
    if not X.weights:
        return True
    for i in range(X.n):
        if not X.weights[i] >= 0:
            return False
        sum += X.weights[i]
    return 0 < sum < INFINITY


cdef Status check_rows(Matrix* X, Run* run) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Job job = Job(X, X[0], rows_per_read(X), NULL, NULL)
    cdef Finding all = Finding(0, False, False, False)
    cdef int thread
    job.raw.metric, job.raw.scale = EUCLIDEAN, 1
    job.buffers = take_doubles(&scratch, run.n_threads * job.step * X.d)
    job.findings = <Finding*>take_zeros(&scratch, run.n_threads, sizeof(Finding))
    if scratch.failed:
        return release(&scratch, NO_MEMORY)
    cdef Status status = parallel_for(
        run, check_task, &job, ceil_div(X.n, job.step * READS_PER_TASK), 0.3 * X.n * X.d
    )
    for thread in range(run.n_threads):
        merge(&all, job.findings[thread])
    X.incomplete, X.peak = all.incomplete, all.peak
    if status == OK and all.peak == INFINITY:
        status = INFINITE_CELL
    elif status == OK and (all.empty_row or all.flat_row):
        status = EMPTY_ROW if all.empty_row else FLAT_ROW
    return release(&scratch, status)


cdef inline void merge(Finding* into, Finding other) noexcept nogil:
    into.peak = max(into.peak, other.peak)
    into.incomplete |= other.incomplete
    into.empty_row |= other.empty_row
    into.flat_row |= other.flat_row


cdef Scan scan_columns(Job* job, Py_ssize_t first, Py_ssize_t stop, int thread) noexcept nogil:
    """Some rows of a column-major matrix as they lie, until a cell is missing."""
    cdef const Matrix* X = job.X
    cdef Py_ssize_t room = job.step * X.d, size = 4 if X.single else 8, j, start
    cdef Scan found, all = Scan(0, False)
    cdef Matrix piece = dense_matrix(NULL, X.single, 1, 0, EUCLIDEAN)
    for j in range(X.d):
        for start from first <= start < stop by room:
            piece.cells = <const char*>X.cells + (j * X.column_stride + start) * size
            piece.d = piece.row_stride = min(room, stop - start)
            found = exact.scan(exact.read(&piece, 0, 1, job.buffers + thread * room), piece.d)
            if found.incomplete:
                return found
            all.peak = max(all.peak, found.peak)
    return all


cdef void check_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Job* job = <Job*>data
    cdef const Matrix* X = job.X
    cdef Py_ssize_t first = index * job.step * READS_PER_TASK, count, i
    cdef Py_ssize_t stop = min(first + job.step * READS_PER_TASK, X.n)
    cdef Finding finding = Finding(0, False, False, False)
    cdef const double* rows
    cdef Scan found
    if X.row_stride == 1 and X.column_stride > 1 and not is_spherical(X.metric):
        found = scan_columns(job, first, stop, thread)
        if not found.incomplete:
            finding.peak, first = found.peak, stop
    while first < stop:
        count = min(job.step, stop - first)
        rows = exact.read(&job.raw, first, count, job.buffers + thread * job.step * X.d)
        found = exact.scan(rows, count * X.d)
        merge(&finding, Finding(found.peak, found.incomplete, False, False))
        if found.incomplete or is_spherical(X.metric):
            for i in range(count):
                check_row(X, rows + i * X.d, &finding)
        first += count
    merge(&job.findings[thread], finding)


cdef inline void check_row(const Matrix* X, const double* row, Finding* finding) noexcept nogil:
    cdef Py_ssize_t j = 0
    cdef double level
    while j < X.d and isnan(row[j]):
        j += 1
    if j == X.d:
        finding.empty_row = True
    elif is_spherical(X.metric):
        level = 0 if X.metric == COSINE else row[j]
        while j < X.d and (row[j] == level or isnan(row[j])):
            j += 1
        finding.flat_row |= j == X.d


cdef Status find_origin(Matrix* X, Scratch* keep) noexcept nogil:
    """In each column of a few rows, the cell nearest their mean.

    An actual cell resists outliers, and keeps whole numbers whole when it is subtracted.
    """
    cdef Py_ssize_t d = X.d, count = clamp(X.n // 8, min(X.n, 8), ORIGIN_SAMPLE), i, j
    cdef double* origin = <double*>take(keep, 4 * d, sizeof(double))
    cdef const double* row
    cdef double gap
    if not origin:
        return NO_MEMORY
    cdef double* mean = origin + d
    cdef double* tally = origin + 2 * d     # first the cells seen, then the smallest gap
    for j in range(d):
        origin[j] = mean[j] = tally[j] = 0
    for i in range(count):
        row = exact.read(X, i * X.n // count, 1, origin + 3 * d)
        for j in range(d):
            mean[j] += row[j] if row[j] == row[j] else 0.0
            tally[j] += 1.0 if row[j] == row[j] else 0.0
    for j in range(d):
        mean[j] /= tally[j]
        tally[j] = INFINITY
    for i in range(count):
        row = exact.read(X, i * X.n // count, 1, origin + 3 * d)
        for j in range(d):
            gap = fabs(row[j] - mean[j])
            origin[j] = row[j] if gap < tally[j] else origin[j]
            tally[j] = gap if gap < tally[j] else tally[j]
    for j in range(d):
        if tally[j] == INFINITY and not is_spherical(X.metric):
            origin[j] = first_observed(X, j) * X.scale
    X.origin = origin
    return OK


cdef double first_observed(const Matrix* X, Py_ssize_t column) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(X.n):
        if not isnan(cell(X, i, column)):
            return cell(X, i, column)
    return 0
