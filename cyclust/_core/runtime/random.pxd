# Random numbers: SplitMix64 (Steele, Lea and Flood 2014). The state lives with the caller.

from libc.stdint cimport uint64_t


cdef struct Random:
    uint64_t state


cdef inline uint64_t random_bits(Random* rng) noexcept nogil:
    rng.state += 0x9E3779B97F4A7C15ULL
    cdef uint64_t z = rng.state
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL
    return z ^ (z >> 31)


cdef inline Random random_stream(uint64_t seed, uint64_t stream) noexcept nogil:
    """A generator of its own for each restart or task, whichever thread runs it."""
    cdef Random rng = Random(seed)
    rng.state = random_bits(&rng) + stream
    rng.state = random_bits(&rng)
    return rng


cdef inline double random_unit(Random* rng) noexcept nogil:
    """Uniform on [0, 1)."""
    return (random_bits(rng) >> 11) * (1.0 / 9007199254740992.0)


cdef inline Py_ssize_t random_below(Random* rng, Py_ssize_t n) noexcept nogil:
    return <Py_ssize_t>(random_bits(rng) % <uint64_t>n)
