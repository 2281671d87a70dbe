"""Self-organizing maps: the whole fit, its start, and the pass for chunked rows."""

import numpy as np

cimport cython
from libc.stdint cimport int32_t

from cyclust._bindings.calls cimport Call
from cyclust._bindings.rows cimport Rows
from cyclust._bindings.sources cimport CallbackSource
from cyclust._core.partition cimport codebooks
from cyclust._core.partition cimport som as core
from cyclust._core.partition.grid cimport Grid, node_count, place_nodes
from cyclust._core.partition.mapping cimport (
    GRID_NUMBERS, mapping_pass, mapping_size, merge_mappings,
)
from cyclust._core.partition.schedule cimport Schedule
from cyclust._core.partition.source cimport Source
from cyclust._core.runtime.status cimport Status

from cyclust._bindings.calls import require_memory

STARTS = {
    "pca": codebooks.PRINCIPAL_PLANE,
    "sample": codebooks.SAMPLED_ROWS,
    "random": codebooks.RANDOM_VALUES,
}


def default_shape(Rows rows, double n, bint hexagonal, bint toroidal, Call call):
    """For `n` rows in all, of which `rows` may be a sample."""
    cdef Grid grid = Grid(0, 0, hexagonal, toroidal)
    cdef Status status
    with nogil:
        status = codebooks.default_shape(&rows.matrix, n, &grid, &call.run)
    call.check(status)
    return grid.rows, grid.columns


@cython.internal
cdef class Fitting:
    """The options of one fit, and the arrays that it fills."""

    cdef core.MapOptions options
    cdef core.MapFit fit
    cdef dict arrays

    def __init__(self, plan, d, init, seed):
        named = isinstance(init, str)
        self.options = core.MapOptions(
            Grid(plan.shape[0], plan.shape[1], plan.hexagonal, plan.toroidal), plan.online,
            plan.bubble, STARTS[init] if named else codebooks.GIVEN_CODEBOOK,
            Schedule(plan.radius[0], plan.radius[1], plan.rate[0], plan.rate[1], plan.epochs),
            plan.tol, seed,
        )
        k = node_count(&self.options.grid)
        epochs = core.MOST_AUTOMATIC_EPOCHS if plan.epochs < 0 else plan.epochs + 1
        require_memory(8 * (k * (d + 4) + epochs))
        cdef double[:, ::1] centers = np.empty((k, d)) if named else np.array(init, order="C")
        cdef double[:, ::1] positions = np.empty((k, 2)), heights = np.empty(plan.shape)
        cdef double[::1] hits = np.empty(k), curve = np.empty(epochs)
        place_nodes(&self.options.grid, &positions[0, 0])
        self.fit = core.MapFit(
            &centers[0, 0], NULL, &hits[0], &heights[0, 0], &curve[0], 0, 0, 0, False
        )
        self.arrays = {
            "centers": centers.base, "positions": positions.base, "hits": hits.base,
            "u_matrix": heights.base, "curve": curve.base,
        }

    cdef dict outcome(self, Status status, Call call):
        call.check(status)
        return self.arrays | {
            "curve": self.arrays["curve"][:self.fit.n_iter].copy(),
            "quantization_error": self.fit.quantization_error,
            "topographic_error": self.fit.topographic_error,
            "n_iter": self.fit.n_iter,
            "converged": self.fit.converged,
        }


def som(Rows rows, plan, init, seed, Call call):
    """Return the fit's fields by name. `init` is a name or a codebook."""
    cdef Fitting fitting = Fitting(plan, rows.d, init, seed)
    cdef int32_t[::1] labels = np.empty(rows.matrix.n, np.int32)
    cdef Status status
    fitting.fit.labels = &labels[0]
    with nogil:
        status = core.som(&rows.matrix, &fitting.options, &fitting.fit, &call.run)
    return fitting.outcome(status, call) | {"labels": labels.base}


def chunk_pass(Rows rows, const double[::1] model, int request, Call call):
    """The statistics of some rows."""
    cdef Py_ssize_t k = (model.shape[0] - <int>GRID_NUMBERS) // rows.matrix.d
    cdef double[::1] statistics = np.zeros(mapping_size(&rows.matrix, k))
    cdef int32_t[::1] labels = np.empty(rows.matrix.n, np.int32)
    cdef Status status
    with nogil:
        status = mapping_pass(
            &rows.matrix, &model[0], k, request, &statistics[0], &labels[0], &call.run
        )
    call.check(status)
    return statistics.base


def merge(Rows frame, k, int request, double[::1] into, const double[::1] later, double offset):
    merge_mappings(&frame.matrix, k, request, &into[0], &later[0], offset)


def som_over(accumulate, Rows frame, plan, init, Call call):
    """As `som` without labels, by batch training from a codebook, with `accumulate(model, request)`
    as the pass."""
    cdef Fitting fitting = Fitting(plan, frame.d, init, 0)
    cdef CallbackSource callback = CallbackSource(
        accumulate, frame, init.size + GRID_NUMBERS, mapping_size(&frame.matrix, len(init)), call
    )
    cdef Source source = callback.source()
    cdef Status status
    with nogil:
        status = core.som_from_source(source, &fitting.options, &fitting.fit, &call.run)
    return fitting.outcome(status, call)
