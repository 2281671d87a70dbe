# The primitives of vector.h. Only kernels cimport this.
#
# Cython is told that `real` and `vec` are double, so that they take ordinary operators. Keep both
# operands of an operator `vec`, through `splat`.

from libc.stdint cimport int32_t, uint64_t

from cyclust._core.runtime.matrix cimport stored


cdef extern from "vector.h" nogil:
    ctypedef double real
    ctypedef double vec
    ctypedef int mask

    enum:
        LANES
        TILE_PANELS
        REAL_BYTES
        LARGEST_EXPONENT        # of two, in a finite `real`
    const double SMALLEST_NORMAL
    const double ROUNDOFF       # the relative error of one operation on `real`

    vec splat(real x)
    vec load(const real* source)
    vec load_first(const real* source, int count)           # the other lanes are zero
    vec load_difference(const double* a, const double* b)   # a - b, rounded to real
    vec load_indices(const int32_t* source)
    vec look_up(const real* table, const int32_t* places, int count)    # in the first lanes
    void store(real* target, vec v)
    void store_first(real* target, vec v, int count)
    void store_indices(int32_t* target, vec v)
    real lane(vec v, int i)
    real total(vec v)

    vec vmin(vec a, vec b)      # b where either is NaN
    vec vmax(vec a, vec b)      # likewise
    vec vabs(vec a)
    vec vsqrt(vec a)
    vec vround(vec a)               # to the nearest whole number, for |a| < 2^22
    vec exponent_of(vec a)          # floor(log2(a)), for a positive normal number
    vec times_two_to(vec a, vec n)  # a 2^n, for whole n with |n| < LARGEST_EXPONENT

    mask less(vec a, vec b)     # false where either is NaN
    mask equal(vec a, vec b)
    mask same_bits(vec a, vec b)    # tells -0 from 0
    mask only_first(int count)  # of the lanes
    mask both(mask a, mask b)
    mask either(mask a, mask b)
    unsigned lanes_of(mask m)   # bit i is lane i
    int lowest_bit(uint64_t bits)   # the place of the first that is set, as one must be
    # Write base + i for each set bit i, and count them. It may write LANES numbers.
    int list_lanes(int32_t* target, unsigned lanes, int32_t base)
    vec choose(mask m, vec if_true, vec if_false)

    vec permute(vec v, const int32_t* places)   # lane i is v[places[i] % LANES]
    vec zip_low(vec a, vec b)                   # a0 b0 a1 b1 ...
    vec zip_high(vec a, vec b)                  # the same from the upper halves

cdef enum:
    MOST_LANES = 16


cdef inline vec load_wide(const stored* cells) noexcept nogil:
    cdef real[MOST_LANES] wide
    cdef int i
    for i in range(LANES):
        wide[i] = cells[i]
    return load(wide)


cdef inline vec load_upto(const double* cells, Py_ssize_t j, Py_ssize_t stop) noexcept nogil:
    """The vector at place j, with zeros from `stop` on. For kernels in float64."""
    return load_first(<const real*>cells + j, min(stop - j, <Py_ssize_t>LANES))


cdef inline void add_to(real* target, vec value) noexcept nogil:
    store(target, load(target) + value)


cdef inline unsigned first_lanes(Py_ssize_t count) noexcept nogil:
    return (1u << max(0, min(count, <Py_ssize_t>LANES))) - 1


cdef inline mask observed(vec a) noexcept nogil:
    return equal(a, a)


cdef inline vec or_zero(vec a) noexcept nogil:
    """Zero in place of NaN."""
    return choose(observed(a), a, splat(0))


cdef inline void transpose(vec* square) noexcept nogil:
    """Transpose LANES vectors in place, by log2(LANES) perfect shuffles."""
    cdef vec[MOST_LANES] before
    cdef int i, width = 1
    while width < LANES:
        for i in range(LANES):
            before[i] = square[i]
        for i in range(LANES // 2):
            square[2 * i] = zip_low(before[i], before[i + LANES // 2])
            square[2 * i + 1] = zip_high(before[i], before[i + LANES // 2])
        width *= 2


cdef inline void fold(vec* square, int half) noexcept nogil:
    cdef int i
    for i in range(half):
        square[i] = zip_low(square[i], square[i + half]) + zip_high(square[i], square[i + half])


cdef inline vec totals(vec* square) noexcept nogil:
    """Lane i is the total of square[i]. It overwrites the LANES vectors."""
    # Written out, so that the vectors stay in registers.
    fold(square, LANES // 2)
    fold(square, LANES // 4)
    fold(square, LANES // 8)
    fold(square, LANES // 16)
    return square[0]
