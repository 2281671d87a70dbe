from libc.stdint cimport int32_t

from cyclust._core.kernels.shortlists cimport Shortlists

cdef enum:
    MOST_QUERIES = 64

# Points in float32: in panels, padded to whole tiles, or as queries row by row.
cdef struct Sketches:
    float* cells
    float* halves       # just under (|cells|^2 + spread) / 2; infinite for an empty position
    float* divisors     # halved
    float* labels       # points with one label are not neighbours
    int32_t* slots
    Py_ssize_t count, d

ctypedef double (*Measure)(void* context, Py_ssize_t a, Py_ssize_t b) noexcept nogil

cdef struct SiftingKernels:
    # Offer to the queries' lists a lower bound for each position first..stop that may belong there,
    # or its distance if there is a `measure`. `first` starts a tile.
    void (*sift)(
        const Sketches* points, Py_ssize_t first, Py_ssize_t stop, const Sketches* queries,
        const Shortlists* lists, Measure measure, void* context,
    ) noexcept nogil
    # The entry of `halves` for a point, which allows for all the rounding of `sift`.
    double (*half)(double squared_length, double spread, Py_ssize_t d) noexcept nogil
