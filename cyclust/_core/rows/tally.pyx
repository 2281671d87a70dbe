"""Sum labelled rows by cluster, to the same bits on any number of threads.

The rows are cut into slabs whose number follows from the data alone. Each slab is summed in row
order and the slabs are added in order. When the byte budget leaves fewer slabs than threads, the
threads also share out the clusters, which changes the order of no sum. Cost: O(n d).
"""

from libc.math cimport INFINITY
from libc.string cimport memcmp, memcpy, memset

from cyclust._core.kernels.records cimport (
    SUMS, Ledger, RecordKernels, adds_in_place, column_weight, record_size, record_stride,
)
from cyclust._core.rows.reading cimport exact, rows_per_read
from cyclust._core.runtime.cache cimport prefetch
from cyclust._core.runtime.cpu cimport F64, load_kernels
from cyclust._core.runtime.memory cimport take, take_doubles
from cyclust._core.runtime.sizes cimport ceil_div, clamp, even_count, merge_step, round_up
from cyclust._core.runtime.status cimport OK
from cyclust._core.runtime.threads cimport parallel_for, stopped

cdef const RecordKernels* kernels = <const RecordKernels*>load_kernels("records", F64)

cdef enum:
    BUDGET = 1 << 22        # doubles for all slabs' records, unless one slab needs more
    MOST_SLABS = 256
    WIDE_ROW = 64
    MANY_CELLS = 1 << 18
    RUN = 16                # labels compared at once
    WINDOW = 4096           # rows whose changes are listed at once
    LOOK_AHEAD = 12         # changed rows on their way from memory
    READS_PER_POLL = 256
    LEAD = 6                # doubles before a slab's records, so that sums start a cache line

cdef struct Job:
    Tally* tally
    const int32_t* labels
    Py_ssize_t k, groups
    double* records         # the total; NULL to leave the slabs' records alone
    const double* centers   # NULL to leave their errors alone
    double* each
    Labeller labeller       # its `label` is NULL if the labels are known


cdef Tally new_tally(
    const Matrix* X, Py_ssize_t capacity, bint remember, Scratch* keep
) noexcept nogil:
    cdef Tally tally
    tally.X, tally.run, tally.capacity = X, keep.run, capacity
    tally.slab_size = round_up(capacity * record_stride(X) + LEAD, 8)
    # Adding up the slabs must cost little beside filling them.
    cdef Py_ssize_t slabs = even_count(min(X.n // (64 * capacity), X.n * X.d // 32768)), i
    slabs = clamp(min(slabs, BUDGET // tally.slab_size), 1, MOST_SLABS)
    tally.slab_rows = round_up(ceil_div(X.n, slabs), RUN)
    tally.slabs = ceil_div(X.n, tally.slab_rows)
    tally.records = take_doubles(keep, tally.slabs * tally.slab_size)
    tally.errors = <Errors*>take(keep, tally.slabs * round_up(capacity, 4), sizeof(Errors))
    tally.buffers = take_doubles(keep, keep.run.n_threads * buffer_size(X))
    # Observed weights must be exactly zero when no row is left, which drift would spoil.
    remember = remember and not (X.weights and X.incomplete)
    # A very heavy row would leave nothing of the light ones in a sum that it joined and left.
    for i in range(X.n if remember and X.weights != NULL else 0):
        remember = remember and (X.weights[i] == 0 or 1e-6 <= X.weights[i] <= 1e6)
    tally.counted = <int32_t*>take(keep, X.n, sizeof(int32_t)) if remember else NULL
    tally.filled = tally.drifted = False
    return tally


cdef inline Py_ssize_t buffer_size(const Matrix* X) noexcept nogil:
    return round_up(rows_per_read(X) * X.d, 8)


cdef inline double* records_of(const Tally* tally, Py_ssize_t slab) noexcept nogil:
    return tally.records + slab * tally.slab_size + <int>LEAD


cdef inline Py_ssize_t groups_for(const Tally* tally, Py_ssize_t k) noexcept nogil:
    """Each group reads its rows one by one, which pays only for many wide, unbroken rows."""
    cdef const Matrix* X = tally.X
    if X.d < WIDE_ROW or X.n * X.d < MANY_CELLS or (X.column_stride != 1 and not X.working):
        return 1
    return clamp(tally.run.n_threads // tally.slabs, 1, k)


cdef inline bint in_group(const Job* job, int32_t label, Py_ssize_t group) noexcept nogil:
    return job.groups == 1 or label % job.groups == group


cdef inline Job new_job(Tally* tally, const int32_t* labels, Py_ssize_t k) noexcept nogil:
    return Job(tally, labels, k, groups_for(tally, k), NULL, NULL, NULL, Labeller(NULL, NULL, 0))


cdef inline const double* rows_to_add(
    const Tally* tally, Py_ssize_t first, Py_ssize_t count, int thread
) noexcept nogil:
    if adds_in_place(tally.X, first + count):
        return NULL
    return exact.read(tally.X, first, count, tally.buffers + thread * buffer_size(tally.X))


cdef void fill_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    """Add one slab's rows of one group of clusters to their records, their errors or both."""
    cdef Job* job = <Job*>data
    cdef Tally* tally = job.tally
    cdef const Matrix* X = tally.X
    cdef Py_ssize_t slab = index // job.groups, group = index % job.groups, size = record_stride(X)
    cdef Py_ssize_t i = slab * tally.slab_rows, stop = min(i + tally.slab_rows, X.n), count, c
    cdef Py_ssize_t step = rows_per_read(X) if job.groups == 1 else 1, reads = 0
    cdef Py_ssize_t labelled = i if job.labeller.label else stop
    cdef double* records = records_of(tally, slab)
    cdef Errors* errors = tally.errors + slab * round_up(tally.capacity, 4)
    cdef Ledger ledger = Ledger(job.labels, records, job.centers, errors, job.each)
    if not job.records:
        ledger.records = NULL
    for c in range(tally.capacity):
        if in_group(job, c, group) and job.centers:
            clear_errors(errors + c, 1)
        if in_group(job, c, group) and job.records:
            memset(records + c * size, 0, size * sizeof(double))
    while i < stop:
        if i == labelled:
            if stopped(tally.run):
                return
            labelled = min(i + job.labeller.step, stop)
            job.labeller.label(job.labeller.state, i, labelled - i, thread)
        count = min(step, labelled - i)
        if in_group(job, job.labels[i], group):
            kernels.add(X, i, count, rows_to_add(tally, i, count, thread), &ledger)
            reads += 1
            if reads % READS_PER_POLL == 0 and stopped(tally.run):
                return
        i += count


cdef void move_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    """Move the rows that changed cluster, within one slab and one group of clusters."""
    cdef Job* job = <Job*>data
    cdef Tally* tally = job.tally
    cdef const Matrix* X = tally.X
    cdef Py_ssize_t slab = index // job.groups, group = index % job.groups, start, i
    cdef Py_ssize_t stop = min((slab + 1) * tally.slab_rows, X.n)
    cdef int32_t* old = tally.counted
    cdef const int32_t* new = job.labels
    cdef double* records = records_of(tally, slab)
    cdef double* source
    cdef double* target
    cdef int32_t[WINDOW] moved
    cdef Py_ssize_t size = record_stride(X), count, m, fetched
    for start from slab * tally.slab_rows <= start < stop by WINDOW:
        count = list_changes(old + start, new + start, min(stop - start, <Py_ssize_t>WINDOW), moved)
        fetched = 0
        for m in range(count):
            while fetched < min(m + LOOK_AHEAD, count):
                prefetch_row(X, start + moved[fetched])
                fetched += 1
            i = start + moved[m]
            source = records + old[i] * size if in_group(job, old[i], group) else NULL
            target = records + new[i] * size if in_group(job, new[i], group) else NULL
            if source != NULL or target != NULL:
                kernels.move(X, i, rows_to_add(tally, i, 1, thread), source, target)
            if job.groups == 1:
                old[i] = new[i]
        if count and not tally.drifted:
            tally.drifted = True


cdef inline void prefetch_row(const Matrix* X, Py_ssize_t row) noexcept nogil:
    cdef Py_ssize_t size = 4 if X.single else 8, j
    if X.working:
        prefetch(X.working, row * X.d * 8, min(X.d * 8 + 56, 1024))
    elif X.column_stride == 1:
        prefetch(X.cells, row * X.row_stride * size, min(X.d * size + 56, 1024))
    else:
        for j in range(min(X.d, 128)):
            prefetch(X.cells, (row * X.row_stride + j * X.column_stride) * size, 1)


cdef inline Py_ssize_t list_changes(
    const int32_t* old, const int32_t* new, Py_ssize_t n, int32_t* moved
) noexcept nogil:
    cdef Py_ssize_t start, i, count = 0
    cdef int32_t differs
    if memcmp(old, new, n * sizeof(int32_t)) == 0:
        return 0
    for start from 0 <= start < n by RUN:
        differs = start + RUN > n
        if not differs:
            for i in range(RUN):
                differs |= old[start + i] ^ new[start + i]
        if differs:
            for i in range(start, min(start + RUN, n)):
                moved[count] = i
                count += old[i] != new[i]
    return count


cdef void merge_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    """Add a stretch of the slabs' records, and leave out their padding."""
    cdef Job* job = <Job*>data
    cdef Py_ssize_t size = record_size(job.tally.X), stride = record_stride(job.tally.X)
    cdef Py_ssize_t step = merge_step(job.tally.slabs)
    cdef Py_ssize_t first = index * step, stop = min(first + step, job.k * size)
    cdef Py_ssize_t count, at, slab, j
    cdef double* out
    cdef const double* part
    while first < stop:
        count = stop - first if stride == size else min(stop - first, size - first % size)
        out, at = job.records + first, first // size * stride + first % size
        memcpy(out, records_of(job.tally, 0) + at, count * sizeof(double))
        for slab in range(1, job.tally.slabs):
            part = records_of(job.tally, slab) + at
            for j in range(count):
                out[j] += part[j]
        first += count


cdef Status total_records(Job* job) noexcept nogil:
    cdef Py_ssize_t size = job.k * record_size(job.tally.X)
    cdef Py_ssize_t tasks = ceil_div(size, merge_step(job.tally.slabs))
    return parallel_for(job.tally.run, merge_task, job, tasks, 0.5 * size * job.tally.slabs)


cdef void total_errors(const Tally* tally, Py_ssize_t k, Errors* errors) noexcept nogil:
    cdef Py_ssize_t slab, c
    clear_errors(errors, k)
    for slab in range(tally.slabs):
        for c in range(k):
            merge_errors(errors + c, tally.errors + slab * round_up(tally.capacity, 4) + c, 0)


cdef Status tally_sums(
    Tally* tally, const int32_t* labels, Py_ssize_t k, bint fresh, double* records
) noexcept nogil:
    cdef const Matrix* X = tally.X
    cdef Job job = new_job(tally, labels, k)
    cdef Py_ssize_t tasks = tally.slabs * job.groups
    cdef Status status = OK
    cdef bint refill = not (tally.filled and tally.counted) or (fresh and tally.drifted)
    job.records = records
    if not refill:
        status = parallel_for(tally.run, move_task, &job, tasks, X.n * (1 + X.d / 32.0))
        refill = fresh and tally.drifted
    if refill and status == OK:
        status = parallel_for(tally.run, fill_task, &job, tasks, X.n * (8 + X.d / 2.0))
        tally.filled, tally.drifted = True, False
    if status != OK:
        return status
    if tally.counted and (refill or job.groups > 1):
        memcpy(tally.counted, labels, X.n * sizeof(int32_t))
    return total_records(&job)


cdef Status tally_errors(
    Tally* tally, const int32_t* labels, const double* centers, Py_ssize_t k, Errors* errors,
    double* each,
) noexcept nogil:
    cdef Job job = new_job(tally, labels, k)
    job.centers, job.each = centers, each
    cdef Status status = parallel_for(
        tally.run, fill_task, &job, tally.slabs * job.groups, tally.X.n * (12 + tally.X.d / 2.0)
    )
    if status == OK:
        total_errors(tally, k, errors)
    return status


cdef Status label_and_tally(
    Tally* tally, Labeller labeller, const int32_t* labels, const double* centers, Py_ssize_t k,
    double* records, Errors* errors,
) noexcept nogil:
    cdef Py_ssize_t groups = 1 if labeller.label else groups_for(tally, k)
    cdef Job job = Job(tally, labels, k, groups, records, NULL, NULL, labeller)
    if errors:
        job.centers = centers
    cdef Status status = parallel_for(
        tally.run, fill_task, &job, tally.slabs * groups,
        tally.X.n * (12 + tally.X.d * (1 + k / 32.0)),
    )
    if status == OK and errors:
        total_errors(tally, k, errors)
    return total_records(&job) if status == OK and records else status


cdef void clear_errors(Errors* errors, Py_ssize_t k) noexcept nogil:
    cdef Py_ssize_t c
    for c in range(k):
        errors[c] = Errors(0, 0, 0, INFINITY, 0, 0)


cdef void merge_errors(Errors* into, const Errors* later, double offset) noexcept nogil:
    into.weight += later.weight
    into.squares += later.squares
    into.distances += later.distances
    into.first_row = min(into.first_row, later.first_row + offset)
    if later.farthest > into.farthest:
        into.farthest, into.farthest_row = later.farthest, later.farthest_row + offset


cdef void record_mean(const Matrix* X, const double* record, double* center) noexcept nogil:
    cdef Py_ssize_t j
    cdef double weight = column_weight(X, record, 0)
    cdef const double* sums = record + <int>SUMS
    if X.incomplete:
        for j in range(X.d):
            if sums[X.d + j] > 0:
                center[j] = X.origin[j] + sums[j] / sums[X.d + j]
    elif weight > 0:
        for j in range(X.d):
            center[j] = X.origin[j] + sums[j] / weight


cdef Status cluster_means(
    Tally* tally, const int32_t* labels, Py_ssize_t k, double* records, double* means
) noexcept nogil:
    cdef const Matrix* X = tally.X
    cdef Status status = tally_sums(tally, labels, k, True, records)
    cdef Py_ssize_t c
    if status == OK:
        for c in range(k):
            memcpy(means + c * X.d, X.origin, X.d * sizeof(double))
            record_mean(X, records + c * record_size(X), means + c * X.d)
    return status
