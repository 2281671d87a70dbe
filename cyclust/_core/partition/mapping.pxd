from libc.stdint cimport int32_t

from cyclust._core.partition.assignment cimport Assignment, statistics_size
from cyclust._core.partition.grid cimport Grid
from cyclust._core.partition.source cimport Source
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# The pass of a map is the k-means pass, with the grid after the k centres of its model, one more
# number after its statistics, and one more request:
cdef enum:
    GRID_NUMBERS = 4
    TOPOLOGY = 256          # ERRORS, and the weight of the rows whose best two nodes are apart

cdef Source mapping_source(Assignment* state) noexcept nogil

# One pass over rows that are not seen again.
cdef Status mapping_pass(
    const Matrix* X, const double* model, Py_ssize_t k, int request, double* statistics,
    int32_t* labels, Run* run,
) noexcept nogil

# Add the statistics of later rows, which start at row `offset` of the whole.
cdef void merge_mappings(
    const Matrix* frame, Py_ssize_t k, int request, double* into, const double* later, double offset
) noexcept nogil


cdef inline Py_ssize_t mapping_size(const Matrix* frame, Py_ssize_t k) noexcept nogil:
    return statistics_size(frame, k) + 1


cdef inline double* torn_weight(
    const double* flat, const Matrix* frame, Py_ssize_t k
) noexcept nogil:
    return <double*>flat + statistics_size(frame, k)


cdef inline void write_grid(const Grid* grid, double* numbers) noexcept nogil:
    numbers[0], numbers[1] = grid.rows, grid.columns
    numbers[2], numbers[3] = grid.hexagonal, grid.toroidal


cdef inline Grid read_grid(const double* numbers) noexcept nogil:
    return Grid(<Py_ssize_t>numbers[0], <Py_ssize_t>numbers[1], numbers[2] != 0, numbers[3] != 0)
