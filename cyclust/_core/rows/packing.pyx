"""Rows in panels: one packed copy, or none."""

from cyclust._core.kernels.exact cimport is_plain_single
from cyclust._core.rows.reading cimport copy_row, exact
from cyclust._core.runtime.cache cimport prefetch
from cyclust._core.runtime.cpu cimport F32, F64, load_kernels
from cyclust._core.runtime.memory cimport new_scratch, release, take, take_doubles
from cyclust._core.runtime.sizes cimport ceil_div, round_up
from cyclust._core.runtime.status cimport NO_MEMORY
from cyclust._core.runtime.threads cimport parallel_for

cdef const PanelKernels* narrow = <const PanelKernels*>load_kernels("panels", F32)
cdef const PanelKernels* wide = <const PanelKernels*>load_kernels("panels", F64)

cdef enum:
    LOOK_AHEAD = 8192       # bytes

cdef struct Job:
    const Packed* packed
    Py_ssize_t step
    double* buffers


cdef const PanelKernels* panel_kernels(Precision precision) noexcept nogil:
    return narrow if precision == F32 else wide


cdef Packed new_packed(
    const Matrix* X, Precision precision, const Py_ssize_t* order, Py_ssize_t n
) noexcept nogil:
    return Packed(X, order, n, X.origin, panel_kernels(precision), Panels(NULL, NULL))


cdef Panels take_panels(const Packed* packed, Py_ssize_t count, Scratch* scratch) noexcept nogil:
    count = round_up(count, packed.kernels.tile_rows)
    return Panels(
        take(scratch, count, row_bytes(packed.kernels, packed.X.d)),
        take(scratch, count, packed.kernels.cell_bytes),
    )


cdef Stage* take_stages(const Packed* packed, Py_ssize_t count, Scratch* scratch) noexcept nogil:
    cdef Stage* stages = <Stage*>take(scratch, scratch.run.n_threads, sizeof(Stage))
    cdef int thread
    if stages and not packed.kept.cells:
        for thread in range(scratch.run.n_threads):
            stages[thread].panels = take_panels(packed, count, scratch)
            stages[thread].rows = take_doubles(scratch, packed.kernels.lanes * packed.X.d)
    return stages


cdef bint packs_in_place(const Packed* packed) noexcept nogil:
    """Whether float32 cells less the origin, in float32, are the working rows less the origin."""
    cdef const Matrix* X = packed.X
    cdef Py_ssize_t j
    cdef bint inexact = False
    if not is_plain_single(X) or packed.kernels != narrow or packed.order:
        return False
    for j in range(X.d):
        inexact |= <float>packed.origin[j] != packed.origin[j]
    return not inexact


cdef inline void fetch_ahead(const Packed* packed, Py_ssize_t first) noexcept nogil:
    """Ask for a later panel's rows. A CPU's own prefetcher stops at each page of a mapped file."""
    cdef const Matrix* X = packed.X
    cdef Py_ssize_t row = X.d * (4 if X.single else 8), panel = packed.kernels.lanes * row
    if X.row_stride == X.d and not packed.order and panel <= 4 * LOOK_AHEAD:
        prefetch(X.cells, first * row + max(panel, <Py_ssize_t>LOOK_AHEAD), panel)


cdef void pack_block(
    const Packed* packed, Py_ssize_t first, Py_ssize_t count, double* buffer, Panels target
) noexcept nogil:
    cdef const Matrix* X = packed.X
    cdef Py_ssize_t lanes = packed.kernels.lanes, panel, start, here, i
    cdef const double* rows = buffer
    cdef bint in_place = packs_in_place(packed)
    for panel in range(round_up(count, packed.kernels.tile_rows) // lanes):
        start = first + panel * lanes
        here = max(0, min(lanes, first + count - start))
        fetch_ahead(packed, start)
        if in_place and here == lanes:
            packed.kernels.pack_in_place(
                <const float*>X.cells + start * X.row_stride, X.row_stride, X.d, packed.origin,
                target, panel,
            )
            continue
        if packed.order:
            for i in range(here):
                copy_row(X, packed.order[start + i], buffer + i * X.d)
        elif here:
            rows = exact.read(X, start, here, buffer)
        packed.kernels.pack(rows, here, X.d, packed.origin, target, panel)


cdef void pack_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Job* job = <Job*>data
    cdef const Packed* packed = job.packed
    cdef Py_ssize_t first = index * job.step
    pack_block(
        packed, first, min(job.step, packed.n - first),
        job.buffers + thread * packed.kernels.lanes * packed.X.d,
        panels_from(packed, packed.kept, first),
    )


cdef Status keep_packed(Packed* packed, Scratch* keep) noexcept nogil:
    cdef Scratch scratch = new_scratch(keep.run)
    cdef Py_ssize_t d = packed.X.d, n = packed.n
    # Tasks as large as a huge page keep the threads from waiting on each other's page faults.
    cdef Py_ssize_t step = min(ceil_div(1 << 19, d), ceil_div(n, 2 * keep.run.n_threads))
    cdef Job job = Job(packed, round_up(max(step, 1), packed.kernels.tile_rows), NULL)
    packed.kept = take_panels(packed, n, keep)
    job.buffers = take_doubles(&scratch, keep.run.n_threads * packed.kernels.lanes * d)
    if keep.failed or scratch.failed:
        return release(&scratch, NO_MEMORY)
    return release(&scratch, parallel_for(keep.run, pack_task, &job, ceil_div(n, job.step), n * d))


cdef Panels panels_at(
    const Packed* packed, Py_ssize_t first, Py_ssize_t count, Stage* stage
) noexcept nogil:
    if packed.kept.cells:
        return panels_from(packed, packed.kept, first)
    pack_block(packed, first, count, stage.rows, stage.panels)
    return stage.panels
