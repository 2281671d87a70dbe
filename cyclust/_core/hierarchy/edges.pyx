"""The space of single rows in any metric: a search sweeps the distances, and stores none."""

from libc.math cimport INFINITY, isnan
from libc.stdint cimport int32_t

from cyclust._core.hierarchy.clusters cimport Space, label_of
from cyclust._core.kernels.shortlists cimport Neighbor, clear, list_of, offer
from cyclust._core.rows.pairs cimport open_pairs
from cyclust._core.rows.sweeps cimport Strip, sweep_across, sweep_pairs
from cyclust._core.runtime.memory cimport new_scratch, release, take_indices
from cyclust._core.runtime.status cimport NO_DISTANCE, NO_MEMORY, OK

cdef enum:
    MOST_TILE_ROWS = 32


cdef inline double floor_of(const Clusters* clusters, Py_ssize_t row) noexcept nogil:
    return list_of(&clusters.lists, row)[clusters.lists.room - 1].key


cdef inline double offer_to(
    const Clusters* clusters, Py_ssize_t row, Py_ssize_t other, double distance
) noexcept nogil:
    return offer(list_of(&clusters.lists, row), clusters.lists.room, Neighbor(distance, other, 0))


cdef void visit(void* job, const Strip* strip, int thread) noexcept nogil:
    cdef Edges* edges = <Edges*>job
    cdef const Clusters* clusters = edges.clusters
    cdef Py_ssize_t[MOST_TILE_ROWS] rows
    cdef double[MOST_TILE_ROWS] floors
    cdef int32_t[MOST_TILE_ROWS] labels
    cdef Py_ssize_t i, j, other
    cdef double distance, floor
    cdef int32_t label
    for j in range(strip.tile_count):
        rows[j] = edges.queries[strip.tile_first + j] if edges.queries else strip.tile_first + j
        floors[j], labels[j] = floor_of(clusters, rows[j]), label_of(clusters, rows[j])
    for i in range(strip.others_count):
        other = strip.others_first + i
        label, floor = label_of(clusters, other), floor_of(clusters, other) if strip.mirrored else 0
        for j in range(strip.tile_count):
            distance = strip.distances[i * strip.width + j]
            if (distance >= max(floor, floors[j])) | (label == labels[j]):
                continue
            if isnan(distance):
                edges.unmeasured = True
            floors[j] = offer_to(clusters, rows[j], other, distance)
            if strip.mirrored:
                floor = offer_to(clusters, other, rows[j], distance)


cdef Status search(void* state, const int32_t* queries, Py_ssize_t count) noexcept nogil:
    cdef Edges* edges = <Edges*>state
    cdef Clusters* clusters = edges.clusters
    cdef Scratch scratch = new_scratch(clusters.run)
    cdef Py_ssize_t* listed = take_indices(&scratch, count)
    cdef Packed tiles
    cdef Py_ssize_t i
    cdef Status status = OK
    if scratch.failed:
        return release(&scratch, NO_MEMORY)
    edges.queries = listed if count < clusters.n else NULL
    for i in range(count):
        listed[i] = queries[i]
        clear(list_of(&clusters.lists, queries[i]), clusters.lists.room, INFINITY)
    if not edges.queries:
        status = sweep_pairs(&edges.rows, visit, edges, clusters.run)
    elif count:
        status = open_pairs(&tiles, edges.rows.X, listed, count, &scratch)
        if status == OK:
            status = sweep_across(&tiles, &edges.rows, visit, edges, clusters.run)
    return release(&scratch, NO_DISTANCE if status == OK and edges.unmeasured else status)


cdef Status open_edges(
    Edges* edges, Clusters* clusters, const Matrix* X, Scratch* keep
) noexcept nogil:
    edges.clusters, edges.unmeasured = clusters, False
    clusters.space = Space(edges, NULL, NULL, search)
    return open_pairs(&edges.rows, X, NULL, X.n, keep)
