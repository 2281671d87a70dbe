# Exponentials and logarithms of vectors, to within a few roundings of `real`.
#
# The argument is split into a power of two and a remainder, and a polynomial takes the remainder.
# The polynomials interpolate their functions at Chebyshev nodes. No result is subnormal.

from libc.math cimport M_LN2, M_LOG2E, M_SQRT2

from cyclust._core.kernels.vector cimport (
    LARGEST_EXPONENT, REAL_BYTES, choose, exponent_of, less, splat, times_two_to, vec, vround,
)


cdef inline vec exp2_near_zero(vec f) noexcept nogil:
    """2^f for |f| <= 1/2, as 1 + f p(f)."""
    cdef vec p
    if REAL_BYTES == 4:
        p = splat(0.00015453632)
        p = p * f + splat(0.00133908753)
        p = p * f + splat(0.00961808139)
        p = p * f + splat(0.0555035709)
        p = p * f + splat(0.240226508)
        p = p * f + splat(0.693147188)
    else:
        p = splat(4.4551040215865666e-10)
        p = p * f + splat(7.072589579195923e-09)
        p = p * f + splat(1.017806164013529e-07)
        p = p * f + splat(1.32154425697688e-06)
        p = p * f + splat(1.5252733831400155e-05)
        p = p * f + splat(0.00015403530441765838)
        p = p * f + splat(0.0013333558146415717)
        p = p * f + splat(0.009618129107606871)
        p = p * f + splat(0.0555041086648216)
        p = p * f + splat(0.24022650695910097)
        p = p * f + splat(0.6931471805599453)
    return p * f + splat(1)


cdef inline vec exp2_of_parts(vec whole, vec fraction) noexcept nogil:
    return choose(
        less(splat(1 - LARGEST_EXPONENT), whole),
        times_two_to(exp2_near_zero(fraction), whole), splat(0),
    )


cdef inline vec vexp2(vec x) noexcept nogil:
    """2^x for x < LARGEST_EXPONENT. Zero where it would underflow, and for -infinity and NaN."""
    cdef vec whole = vround(x)
    return exp2_of_parts(whole, x - whole)


cdef inline vec vexp(vec x) noexcept nogil:
    """e^x, with the limits of `vexp2`."""
    cdef vec whole = vround(x * splat(M_LOG2E))
    # ln 2 in two parts, the first so short that its product is exact (Cody and Waite 1980).
    cdef vec rest = x - whole * splat(0.693359375) + whole * splat(2.1219444005469058e-4)
    return exp2_of_parts(whole, rest * splat(M_LOG2E))


cdef inline vec vlog2(vec x) noexcept nogil:
    """The logarithm to base 2 of a normal number from 0 to 2^(LARGEST_EXPONENT - 1), exclusive."""
    cdef vec whole = exponent_of(x * splat(M_SQRT2))
    cdef vec rest = times_two_to(x, -whole)
    cdef vec s = (rest - splat(1)) / (rest + splat(1)), z = s * s, p
    if REAL_BYTES == 4:
        p = splat(0.431719582)
        p = p * z + splat(0.576715117)
        p = p * z + splat(0.961798839)
        p = p * z + splat(2.88539008)
    else:
        p = splat(0.21366107459216888)
        p = p * z + splat(0.22091288172814738)
        p = p * z + splat(0.26233436006605354)
        p = p * z + splat(0.32059853477492645)
        p = p * z + splat(0.41219858584220176)
        p = p * z + splat(0.5770780163455145)
        p = p * z + splat(0.9617966939259898)
        p = p * z + splat(2.8853900817779268)
    return p * s + whole


cdef inline vec vlog(vec x) noexcept nogil:
    """The natural logarithm, with the limits of `vlog2`."""
    return vlog2(x) * splat(M_LN2)
