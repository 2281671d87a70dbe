"""The consensus matrix of Monti et al. (2003).

A row's history is kept as bits, one for each resample: a plane that says whether it was drawn, and
a plane for each bit of its label. Two rows were joined where both were drawn and no plane differs,
so a word settles 64 resamples. Cost: O(n^2 r log(k) / 64).
"""

from libc.stdint cimport int64_t, uint64_t

from cyclust._core.runtime.memory cimport Scratch, new_scratch, release, take_zeros
from cyclust._core.runtime.sizes cimport ceil_div
from cyclust._core.runtime.status cimport BAD_ARGUMENT, NO_MEMORY, OK
from cyclust._core.runtime.threads cimport parallel_for

cdef enum:
    TASK_ROWS = 16          # a cache line of the mirrored column
    HISTOGRAM = 104         # BINS + 1, in whole cache lines

cdef struct Histories:
    Py_ssize_t n, words, planes
    uint64_t* bits          # by row, then word, then plane; plane 0 says drawn
    float* matrix
    int64_t* histograms     # by thread
    double* sums            # by row: its consensus with the rows before it


cdef inline int count_bits(uint64_t x) noexcept nogil:
    x -= (x >> 1) & 0x5555555555555555ULL
    x = (x & 0x3333333333333333ULL) + ((x >> 2) & 0x3333333333333333ULL)
    return (((x + (x >> 4)) & 0x0F0F0F0F0F0F0F0FULL) * 0x0101010101010101ULL) >> 56


cdef Py_ssize_t planes_for(const int32_t* labels, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i, planes = 1
    cdef int32_t largest = 0
    for i in range(count):
        largest = max(largest, labels[i])
    while largest >> (planes - 1):
        planes += 1
    return planes


cdef void record(Histories* job, const int32_t* labels, Py_ssize_t resample) noexcept nogil:
    cdef Py_ssize_t i, plane
    cdef uint64_t code
    cdef uint64_t* word
    for i in range(job.n):
        code = 0 if labels[i] < 0 else 2 * <uint64_t>labels[i] + 1
        word = job.bits + (i * job.words + resample // 64) * job.planes
        for plane in range(job.planes):
            word[plane] |= (code >> plane & 1) << resample % 64


cdef inline double consensus_of(
    const Histories* job, Py_ssize_t i, Py_ssize_t j, int64_t* histogram
) noexcept nogil:
    cdef const uint64_t* a = job.bits + i * job.words * job.planes
    cdef const uint64_t* b = job.bits + j * job.words * job.planes
    cdef uint64_t apart
    cdef Py_ssize_t _word, plane
    cdef unsigned drawn = 0, joined = 0
    for _word in range(job.words):
        apart = 0
        for plane in range(1, job.planes):
            apart |= a[plane] ^ b[plane]
        drawn += count_bits(a[0] & b[0])
        joined += count_bits(a[0] & b[0] & ~apart)
        a, b = a + job.planes, b + job.planes
    if drawn == 0:
        return 0
    histogram[(joined * <unsigned>BINS + drawn - 1) // drawn] += 1
    return <double>joined / drawn


cdef void rows_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Histories job = (<Histories*>data)[0]
    cdef Py_ssize_t stop = job.n - index * TASK_ROWS, i, j      # the longest rows first
    cdef double share, sum
    for i in range(max(stop - TASK_ROWS, 0), stop):
        sum = 0
        for j in range(i):
            share = consensus_of(&job, i, j, job.histograms + thread * HISTOGRAM)
            job.matrix[i * job.n + j] = job.matrix[j * job.n + i] = <float>share
            sum += share
        job.matrix[i * job.n + i], job.sums[i] = 1, sum


cdef void summarize(const Histories* job, int n_threads, double* cdf, double* area) noexcept nogil:
    cdef double pairs = 0, sum = 0
    cdef Py_ssize_t i, thread
    for i in range(BINS + 1):
        for thread in range(n_threads):
            pairs += job.histograms[thread * HISTOGRAM + i]
        cdf[i] = pairs
    for i in range(BINS + 1):
        cdf[i] /= pairs
    for i in range(job.n):
        sum += job.sums[i]
    area[0] = 1 - sum / pairs


cdef Status consensus_matrix(
    const int32_t* labels, Py_ssize_t n_resamples, Py_ssize_t n, float* matrix, double* cdf,
    double* area, Run* run,
) noexcept nogil:
    if n < 2 or not 1 <= n_resamples <= 1 << 24:
        return BAD_ARGUMENT
    cdef Scratch scratch = new_scratch(run)
    cdef Py_ssize_t words = ceil_div(n_resamples, 64), r
    cdef Py_ssize_t planes = planes_for(labels, n_resamples * n)
    cdef Histories job = Histories(
        n, words, planes, <uint64_t*>take_zeros(&scratch, n * words * planes, 8), matrix,
        <int64_t*>take_zeros(&scratch, run.n_threads * HISTOGRAM, 8),
        <double*>take_zeros(&scratch, n, sizeof(double)),
    )
    if scratch.failed:
        return release(&scratch, NO_MEMORY)
    for r in range(n_resamples):
        record(&job, labels + r * n, r)
    cdef Status status = parallel_for(
        run, rows_task, &job, ceil_div(n, TASK_ROWS), 8.0 * n * n * words
    )
    if status == OK:
        summarize(&job, run.n_threads, cdf, area)
    return release(&scratch, status)
