"""What two labellings of the same rows share, and the indices that follow from it.

The adjusted Rand index is Hubert and Arabie's (1985). Only the cells of the contingency table that
hold rows are kept, so the cost is O(n) for any numbers of clusters.
"""

from libc.math cimport log

from cyclust._core.runtime.memory cimport take, take_zeros
from cyclust._core.runtime.status cimport BAD_ARGUMENT, NO_MEMORY, OK, STOPPED
from cyclust._core.runtime.threads cimport stopped
from cyclust._core.validity.labellings cimport Labellings, check_labels, sort_by_labels


cdef inline void add_cell(Overlap* overlap, int32_t a, int32_t b, double size) noexcept nogil:
    overlap.cells[overlap.n_cells] = Cell(a, b, size)
    overlap.n_cells += 1
    overlap.sizes_a[a] += size
    overlap.sizes_b[b] += size


cdef Status count_densely(Overlap* overlap, Labelling a, Labelling b, Scratch* keep) noexcept nogil:
    cdef Py_ssize_t* counts = <Py_ssize_t*>take_zeros(keep, a.k * b.k, sizeof(Py_ssize_t))
    cdef Py_ssize_t i
    if keep.failed:
        return NO_MEMORY
    for i in range(overlap.n):
        counts[a.labels[i] * b.k + b.labels[i]] += 1
    for i in range(a.k * b.k):
        if counts[i]:
            add_cell(overlap, i // b.k, i % b.k, counts[i])
    return OK


cdef Status count_in_turn(Overlap* overlap, Labelling a, Labelling b, Scratch* keep) noexcept nogil:
    """One cluster of `a` after the other."""
    cdef Py_ssize_t* counts = <Py_ssize_t*>take_zeros(keep, b.k, sizeof(Py_ssize_t))
    cdef Py_ssize_t* order = sort_by_labels(Labellings(a.labels, &a.k, 1), overlap.n, keep)
    cdef Py_ssize_t first = 0, stop, i
    cdef int32_t label
    if keep.failed:
        return NO_MEMORY
    for stop in range(1, overlap.n + 1):
        counts[b.labels[order[stop - 1]]] += 1
        if stop == overlap.n or a.labels[order[stop]] != a.labels[order[first]]:
            for i in range(first, stop):
                label = b.labels[order[i]]
                if counts[label]:
                    add_cell(overlap, a.labels[order[i]], label, counts[label])
                    counts[label] = 0
            first = stop
    return OK


cdef Status cross(
    Overlap* overlap, Labelling a, Labelling b, Py_ssize_t n, Scratch* keep
) noexcept nogil:
    if check_labels(a.labels, n, a.k) != OK or check_labels(b.labels, n, b.k) != OK:
        return BAD_ARGUMENT
    overlap[0] = Overlap(
        n, a.k, b.k, 0, <Cell*>take(keep, min(n, a.k * b.k), sizeof(Cell)),
        <double*>take_zeros(keep, a.k, sizeof(double)),
        <double*>take_zeros(keep, b.k, sizeof(double)),
    )
    if a.k * b.k <= n:
        return count_densely(overlap, a, b, keep)
    return count_in_turn(overlap, a, b, keep)


cdef inline double pairs_in(double size) noexcept nogil:
    return size * (size - 1) / 2


cdef double pairs_within(const double* sizes, Py_ssize_t k) noexcept nogil:
    cdef double pairs = 0
    cdef Py_ssize_t c
    for c in range(k):
        pairs += pairs_in(sizes[c])
    return pairs


cdef double adjusted_rand(const Overlap* overlap) noexcept nogil:
    cdef double in_a = pairs_within(overlap.sizes_a, overlap.k_a), all = pairs_in(overlap.n)
    cdef double in_b = pairs_within(overlap.sizes_b, overlap.k_b), in_both = 0
    cdef Py_ssize_t i
    for i in range(overlap.n_cells):
        in_both += pairs_in(overlap.cells[i].size)
    if in_a == in_both == in_b:
        return 1
    cdef double only_a = in_a - in_both, only_b = in_b - in_both, neither = all - in_a - only_b
    return 2 * (in_both * neither - only_a * only_b) / (in_a * (all - in_b) + in_b * (all - in_a))


cdef double entropy(const double* sizes, Py_ssize_t k, double n) noexcept nogil:
    """Times n."""
    cdef double sum = 0
    cdef Py_ssize_t c
    for c in range(k):
        sum += sizes[c] * log(n / sizes[c]) if sizes[c] else 0
    return sum


cdef double normalized_mutual_information(const Overlap* overlap) noexcept nogil:
    cdef double n = overlap.n, shared = 0, by_chance
    cdef Py_ssize_t i
    cdef Cell cell
    if overlap.n_cells == overlap.k_a == overlap.k_b:
        return 1
    for i in range(overlap.n_cells):
        cell = overlap.cells[i]
        by_chance = overlap.sizes_a[cell.a] * overlap.sizes_b[cell.b] / n
        shared += cell.size * log(cell.size / by_chance)
    return 2 * max(shared, 0.0) / (
        entropy(overlap.sizes_a, overlap.k_a, n) + entropy(overlap.sizes_b, overlap.k_b, n)
    )


cdef double mean_share_apart(const Overlap* overlap, double itself) noexcept nogil:
    """Of a row's first cluster, less `itself`, the share that does not stay with it."""
    cdef double sum = 0, size, whole
    cdef Py_ssize_t i
    for i in range(overlap.n_cells):
        size, whole = overlap.cells[i].size, overlap.sizes_a[overlap.cells[i].a]
        if size < whole:
            sum += size * (whole - size) / (whole - itself)
    return sum / overlap.n


cdef double parted_pairs(const Overlap* overlap) noexcept nogil:
    return mean_share_apart(overlap, 1)


cdef double non_overlap(const Overlap* overlap) noexcept nogil:
    return mean_share_apart(overlap, 0)


cdef Status redundancy(
    const Overlap* overlap, double* observed, double* expected, Scratch* keep
) noexcept nogil:
    cdef Py_ssize_t n = overlap.n, largest = 0, i, c, size
    cdef double missed      # the chance that a random group has no row of cluster c
    for i in range(overlap.k_a):
        largest = max(largest, <Py_ssize_t>overlap.sizes_a[i])
    cdef double* groups = <double*>take_zeros(keep, largest + 1, sizeof(double))    # by size
    if keep.failed:
        return NO_MEMORY
    observed[0] = expected[0] = 0
    for i in range(overlap.k_a):
        groups[<Py_ssize_t>overlap.sizes_a[i]] += 1
    for i in range(overlap.n_cells):
        if overlap.sizes_a[overlap.cells[i].a] > 1:
            observed[0] += 1 / overlap.sizes_a[overlap.cells[i].a]
    for c in range(overlap.k_b):
        if stopped(keep.run):
            return STOPPED
        missed = 1 - overlap.sizes_b[c] / n
        for size in range(2, largest + 1):
            missed *= max(1 - overlap.sizes_b[c] / (n - size + 1), 0.0)
            expected[0] += groups[size] * (1 - missed) / size
    return OK
