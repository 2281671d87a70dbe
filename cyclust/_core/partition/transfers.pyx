"""Hartigan's rule (1975): move single rows, counting that both centres move with them.

Taking a row of weight w from a cluster of weight W saves w W / (W - w) of its squared distance, and
adding it costs w W / (W + w). So a row may gain by leaving its nearest centre, which Lloyd's
algorithm cannot see. This matters for small clusters and for wide rows. The bounds of the search
rule out most rows. It is applied to complete rows; on the sphere the same holds for the length of a
cluster's sum, which the inertia falls with.
"""

from libc.math cimport INFINITY, sqrt
from libc.string cimport memcpy

from cyclust._core.kernels.records cimport COUNT, SUMS, WEIGHT, record_size
from cyclust._core.partition.assignment cimport RECORDS
from cyclust._core.partition.lloyd cimport descend, observe, set_centers, statistics_of
from cyclust._core.partition.search cimport find_nearest
from cyclust._core.rows.reading cimport exact
from cyclust._core.runtime.matrix cimport Matrix, is_spherical, weight_of
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release, take_doubles
from cyclust._core.runtime.status cimport NO_MEMORY, OK, STOPPED
from cyclust._core.runtime.threads cimport stopped

cdef enum:
    MOST_SWEEPS = 100
    LARGE_CLUSTER = 200     # rows per column, past which a single row hardly moves a centre

cdef struct Clusters:
    const Matrix* X
    Py_ssize_t k
    double* centers
    double* masses          # the weight, or on the sphere the length of the sum
    double* counts
    double* squares         # from the row in hand
    double* row


cdef inline double joining_cost(
    bint spherical, double mass, double weight, double square
) noexcept nogil:
    """What a row adds to the inertia by joining a cluster; with a negative weight, by leaving."""
    cdef double both = mass + weight
    if not spherical:
        return weight * mass / both * square
    square *= weight * mass
    return 2 * square / (both + sqrt(max(both * both - square, 0.0)))


cdef void join(Clusters* clusters, Py_ssize_t c, const double* row, double weight) noexcept nogil:
    cdef Py_ssize_t d = clusters.X.d, j
    cdef double* center = clusters.centers + c * d
    cdef bint spherical = is_spherical(clusters.X.metric)
    cdef double before = clusters.masses[c], after = before + weight
    if spherical:
        after -= joining_cost(True, before, weight, clusters.squares[c]) / 2
    cdef double step = weight / (before + weight), stretch = (before + weight) / after
    for j in range(d):
        center[j] = (center[j] + step * (row[j] - center[j])) * stretch
    clusters.masses[c] = after
    clusters.counts[c] += 1 if weight > 0 else -1


cdef double try_row(Clusters* clusters, Py_ssize_t i, Py_ssize_t home) noexcept nogil:
    """Move one row if that lowers the inertia, and return by how much."""
    cdef const Matrix* X = clusters.X
    cdef const double* row = exact.read(X, i, 1, clusters.row)
    cdef bint spherical = is_spherical(X.metric)
    cdef double weight = weight_of(X, i), cost
    cdef Py_ssize_t c, target = home
    exact.squared_distances(row, clusters.centers, clusters.k, X.d, clusters.squares)
    cdef double saving = -joining_cost(
        spherical, clusters.masses[home], -weight, clusters.squares[home]
    )
    cdef double least = saving * (1 - 1e-9)
    for c in range(clusters.k):
        # The first test spares the root and the division for centres that are out of the running.
        cost = weight * clusters.masses[c] * clusters.squares[c]
        if c != home and cost < least * (clusters.masses[c] + weight):
            cost = joining_cost(spherical, clusters.masses[c], weight, clusters.squares[c])
            if cost < least:
                least, target = cost, c
    if target == home:
        return 0
    join(clusters, home, row, -weight)
    join(clusters, target, row, weight)
    return saving - least


cdef double read_clusters(Clusters* clusters, const double* records) noexcept nogil:
    """Take the masses and counts from the records, and return the least mass."""
    cdef const Matrix* X = clusters.X
    cdef Py_ssize_t c, j
    cdef double lightest = INFINITY, sum
    for c in range(clusters.k):
        clusters.masses[c], clusters.counts[c] = records[<int>WEIGHT], records[<int>COUNT]
        if is_spherical(X.metric):
            sum = 0
            for j in range(X.d):
                sum += (records[<int>SUMS + j] + records[<int>WEIGHT] * X.origin[j]) ** 2
            clusters.masses[c] = sqrt(sum)
        lightest = min(lightest, clusters.masses[c])
        records += record_size(X)
    return lightest


cdef Status sweep(Clusters* clusters, Lloyd* lloyd, Search* search, double* gain) noexcept nogil:
    cdef const Matrix* X = clusters.X
    cdef Py_ssize_t i, home, tried = 0
    cdef double weight, mass, lightest, upper, lower
    cdef Status status = observe(lloyd, RECORDS)
    if status != OK:
        return status
    lightest = read_clusters(clusters, statistics_of(lloyd).records)
    # The labels stay those of the records, and the centres become their means.
    search.bounded = False
    status = find_nearest(search, lloyd.centers, lloyd.k)
    if status == OK:
        status = descend(lloyd, 1, 0, False)
    if status != OK:
        return status
    memcpy(clusters.centers, lloyd.centers, lloyd.k * X.d * sizeof(double))
    for i in range(X.n):
        home, upper, lower = search.labels[i], search.upper[i], search.lower[i]
        weight, mass = weight_of(X, i), clusters.masses[home]
        if upper * upper * mass * (lightest + weight) <= lower * lower * lightest * (mass - weight):
            continue
        if weight > 0 and clusters.counts[home] > 1 and mass > weight * (1 + 1e-6):
            gain[0] += try_row(clusters, i, home)
            tried += 1
            if tried % 16 == 0 and stopped(lloyd.run):
                return STOPPED
    if gain[0] > 0:
        set_centers(lloyd, clusters.centers, lloyd.k)
    return OK


cdef Status transfer_rows(Lloyd* lloyd, Search* search, double tol) noexcept nogil:
    cdef const Matrix* X = search.packed.X
    cdef Py_ssize_t k = lloyd.k, _
    if X.incomplete or k == 1 or X.n > LARGE_CLUSTER * k * X.d:
        return OK
    cdef Scratch scratch = new_scratch(lloyd.run)
    cdef Clusters clusters = Clusters(
        X, k, take_doubles(&scratch, k * X.d), take_doubles(&scratch, k), take_doubles(&scratch, k),
        take_doubles(&scratch, k), take_doubles(&scratch, X.d),
    )
    cdef Status status = NO_MEMORY if scratch.failed else OK
    cdef double gain = INFINITY
    for _ in range(MOST_SWEEPS):
        if status != OK or gain <= tol * lloyd.inertia:
            break
        gain = 0
        status = sweep(&clusters, lloyd, search, &gain)
    return release(&scratch, status)
