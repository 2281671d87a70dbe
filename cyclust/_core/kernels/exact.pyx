"""Float64 arithmetic on whole rows: reading them, direct differences, and sums by cluster.

Columns go across the lanes here. These loops cost O(d) a row, and define the answers that the
tile's shortcuts must reproduce.
"""
# precision: f64

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport INFINITY, fabs, frexp, isnan, ldexp, sqrt

from cyclust._core.kernels.vector cimport (
    LANES, MOST_LANES, choose, lane, load, load_first, observed, or_zero, real, splat, store,
    total, transpose, vabs, vec, vmax,
)
from cyclust._core.runtime.cache cimport prefetch
from cyclust._core.runtime.matrix cimport COSINE, is_spherical, weight_of

ctypedef fused stored:
    float
    double


cdef inline vec load_wide(const stored* cells) noexcept nogil:
    cdef real[MOST_LANES] wide
    cdef int i
    for i in range(LANES):
        wide[i] = cells[i]
    return load(wide)


cdef inline void widen_columns(
    const stored* cells, Py_ssize_t across, Py_ssize_t count, Py_ssize_t d, double scale,
    double* out,
) noexcept nogil:
    """Column-major cells, a square at a time. The last squares overlap the ones before."""
    cdef vec[MOST_LANES] square
    cdef Py_ssize_t top, left, i, j
    cdef int p
    for left from 0 <= left < d by LANES:
        j = min(left, d - LANES)
        # There are too many columns for the hardware to see that each is read in order.
        for p in range(LANES):
            prefetch(cells + (j + p) * across, count * sizeof(stored), count * sizeof(stored))
        for top from 0 <= top < count by LANES:
            i = min(top, count - LANES)
            for p in range(LANES):
                square[p] = load_wide(cells + i + (j + p) * across) * splat(scale)
            transpose(square)
            for p in range(LANES):
                store(<real*>out + (i + p) * d + j, square[p])


cdef inline void widen(
    const stored* cells, const Matrix* X, Py_ssize_t count, double scale, double* out
) noexcept nogil:
    cdef Py_ssize_t i, j, d = X.d, down = X.row_stride, across = X.column_stride
    if across == 1 and down == d:
        for j in range(count * d):
            out[j] = cells[j] * scale
    elif down == 1 and count >= LANES and d >= LANES:
        widen_columns(cells, across, count, d, scale, out)
    elif down == 1 and count > 1:
        for j in range(d):
            for i in range(count):
                out[i * d + j] = cells[i + j * across] * scale
    else:
        for i in range(count):
            for j in range(d):
                out[i * d + j] = cells[i * down + j * across] * scale


cdef const double* read(
    const Matrix* X, Py_ssize_t first, Py_ssize_t count, double* buffer
) noexcept nogil:
    cdef Py_ssize_t i, offset = first * X.row_stride
    cdef bint spherical = is_spherical(X.metric)
    if X.working:
        return X.working + first * X.d
    if X.single:
        widen(<const float*>X.cells + offset, X, count, X.scale, buffer)
    elif spherical or X.scale != 1 or X.column_stride != 1 or (count > 1 and X.row_stride != X.d):
        widen(<const double*>X.cells + offset, X, count, X.scale, buffer)
    else:
        return <const double*>X.cells + offset
    if spherical:
        for i in range(count):
            normalize(buffer + i * X.d, X.d, X.metric != COSINE)
    return buffer


cdef inline vec load_upto(const double* cells, Py_ssize_t j, Py_ssize_t d) noexcept nogil:
    """The vector at column j, with zeros past column d."""
    if j + LANES <= d:
        return load(<const real*>cells + j)
    return load_first(<const real*>cells + j, d - j)


cdef inline double observed_count(const double* row, Py_ssize_t d) noexcept nogil:
    cdef Py_ssize_t j, count = 0
    for j in range(d):
        count += row[j] == row[j]
    return count


cdef inline double observed_sum(const double* row, Py_ssize_t d, bint squared) noexcept nogil:
    cdef vec x, sums = splat(0)
    cdef Py_ssize_t j
    for j from 0 <= j < d by LANES:
        x = or_zero(load_upto(row, j, d))
        if squared:
            x = x * x
        sums = sums + x
    return total(sums)


cdef inline void shift_and_scale(
    double* row, Py_ssize_t d, double shift, double factor
) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(d):
        row[j] = (row[j] - shift) * factor


cdef bint normalize(double* row, Py_ssize_t d, bint center) noexcept nogil:
    cdef Py_ssize_t j = 0
    cdef int exponent
    cdef double squares = observed_sum(row, d, True)
    if not 1e-200 < squares < 1e200:
        frexp(scan(row, d).peak, &exponent)
        shift_and_scale(row, d, 0, ldexp(1, min(-exponent, 1000)))
        squares = observed_sum(row, d, True)
    if center:
        # Subtracting one of the cells first makes a constant row exactly zero.
        while j < d - 1 and isnan(row[j]):
            j += 1
        shift_and_scale(row, d, row[j], 1)
        shift_and_scale(row, d, observed_sum(row, d, False) / observed_count(row, d), 1)
        squares = observed_sum(row, d, True)
    if squares > 0:
        shift_and_scale(row, d, 0, 1 / sqrt(squares))
    return squares > 0


cdef Scan scan(const double* cells, Py_ssize_t count) noexcept nogil:
    cdef vec x, y, peak = splat(0), missing = splat(0)
    cdef Py_ssize_t j, paired = count - count % (2 * LANES)
    cdef Scan found = Scan(0, False)
    for j from 0 <= j < paired by 2 * LANES:
        x = vabs(load(<const real*>cells + j))
        y = vabs(load(<const real*>cells + j + LANES))
        missing = choose(observed(x + y), missing, splat(1))
        peak = vmax(vmax(x, or_zero(y)), peak)
    for j in range(LANES):
        found.peak = max(found.peak, <double>lane(peak, j))
    found.incomplete = total(missing) > 0
    for j in range(paired, count):
        found.incomplete |= cells[j] != cells[j]
        if fabs(cells[j]) > found.peak:
            found.peak = fabs(cells[j])
    return found


cdef inline double squared_distance(const double* a, const double* b, Py_ssize_t d) noexcept nogil:
    cdef vec gap, even = splat(0), odd = splat(0)
    cdef double difference, sum = 0
    cdef Py_ssize_t j, paired = d - d % (2 * LANES)
    if d < 4:
        for j in range(d):
            difference = a[j] - b[j]
            if difference == difference:
                sum += difference * difference
        return sum
    for j from 0 <= j < paired by 2 * LANES:
        gap = or_zero(load(<const real*>a + j) - load(<const real*>b + j))
        even = even + gap * gap
        gap = or_zero(load(<const real*>a + j + LANES) - load(<const real*>b + j + LANES))
        odd = odd + gap * gap
    for j from paired <= j < d by LANES:
        gap = or_zero(load_upto(a, j, d) - load_upto(b, j, d))
        even = even + gap * gap
    return total(even + odd)


cdef void squared_distances(
    const double* row, const double* others, Py_ssize_t k, Py_ssize_t d, double* out
) noexcept nogil:
    cdef Py_ssize_t c
    for c in range(k):
        out[c] = squared_distance(row, others + c * d, d)


cdef inline void add_scaled(
    double* sums, double weight, const stored* row, const double* origin, Py_ssize_t whole,
    int rest, vec last_origin,
) noexcept nogil:
    """The last `rest` columns fill a vector whose other lanes land in the record's padding."""
    cdef Py_ssize_t j
    cdef vec gap
    for j from 0 <= j < whole by LANES:
        gap = load_wide(row + j) - load(<real*>origin + j)
        store(<real*>sums + j, load(<real*>sums + j) + splat(weight) * gap)
    if stored is float:
        gap = load_wide(row + whole) - last_origin
    else:
        gap = load_first(<real*>row + whole, rest) - last_origin
    store(<real*>sums + whole, load(<real*>sums + whole) + splat(weight) * gap)


cdef inline void add_padded(
    const Matrix* X, const double* weights, Py_ssize_t count, const stored* rows,
    const int32_t* labels, double sign, double* records,
) noexcept nogil:
    cdef Py_ssize_t i, d = X.d, stride = record_stride(X), whole = (d - 1) // LANES * LANES
    cdef const double* origin = X.origin
    cdef vec last_origin = load_first(<real*>origin + whole, d - whole)
    cdef double* coming = records + labels[0] * stride
    cdef double* record
    cdef double weight
    for i in range(count):
        # A label read after the last row's stores might have to wait for them.
        record, coming = coming, records + labels[min(i + 1, count - 1)] * stride
        weight = sign * weights[i] if weights else sign
        if not weights or weight != 0:
            record[<int>WEIGHT] += weight
            record[<int>COUNT] += sign
            add_scaled(
                record + <int>SUMS, weight, rows + i * d, origin, whole, d - whole, last_origin
            )


cdef void add_singles(
    const Matrix* X, Py_ssize_t first, Py_ssize_t count, const int32_t* labels, double* records
) noexcept nogil:
    cdef const float* rows = <const float*>X.cells + first * X.d
    if X.weights:
        add_padded(X, X.weights + first, count, rows, labels + first, 1, records)
    else:
        add_padded(X, <double*>NULL, count, rows, labels + first, 1, records)


cdef void add_rows(
    const Matrix* X, Py_ssize_t first, Py_ssize_t count, const double* rows,
    const int32_t* labels, double sign, double* records,
) noexcept nogil:
    if is_padded(X) and X.weights:
        add_padded(X, X.weights + first, count, rows, labels + first, sign, records)
    elif is_padded(X):
        add_padded(X, <double*>NULL, count, rows, labels + first, sign, records)
    else:
        add_by_cell(X, first, count, rows, labels, sign, records)


cdef inline void add_by_cell(
    const Matrix* X, Py_ssize_t first, Py_ssize_t count, const double* rows,
    const int32_t* labels, double sign, double* records,
) noexcept nogil:
    cdef Py_ssize_t i, j, d = X.d, size = record_size(X)
    cdef const double* origin = X.origin
    cdef const double* row
    cdef double* record
    cdef double weight
    for i in range(count):
        weight = sign * weight_of(X, first + i)
        if weight == 0:
            continue
        row, record = rows + i * d, records + labels[first + i] * size
        record[<int>WEIGHT] += weight
        record[<int>COUNT] += sign
        record += <int>SUMS
        if X.incomplete:
            for j in range(d):
                record[j] += weight * (row[j] - origin[j]) if row[j] == row[j] else 0.0
            for j in range(d):
                record[d + j] += weight if row[j] == row[j] else 0.0
        else:
            for j in range(<Py_ssize_t>(<size_t>d % PADDED_COLUMNS)):
                record[j] += weight * (row[j] - origin[j])


cdef void add_errors(
    const Matrix* X, Py_ssize_t first, Py_ssize_t count, const double* rows,
    const int32_t* labels, const double* centers, Errors* errors, double* each,
) noexcept nogil:
    cdef Py_ssize_t i, d = X.d
    cdef double square, weight, stretch = 1
    cdef Errors* cluster
    for i in range(first, first + count):
        square = squared_distance(rows, centers + labels[i] * d, d)
        if X.incomplete:
            stretch = d / observed_count(rows, d)
        rows += d
        if each:
            each[i] = square
        weight = weight_of(X, i)
        if weight == 0:
            continue
        cluster = errors + labels[i]
        cluster.weight += weight
        cluster.squares += weight * square
        cluster.distances += weight * sqrt(square * stretch)
        if cluster.first_row == INFINITY:
            cluster.first_row = i
        if square > cluster.farthest:
            cluster.farthest, cluster.farthest_row = square, i


cdef ExactKernels kernels = ExactKernels(
    read, normalize, scan, squared_distances, add_rows, add_singles, add_errors
)
table = PyCapsule_New(&kernels, NULL, NULL)
