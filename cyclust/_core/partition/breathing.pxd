from cyclust._core.partition.lloyd cimport Lloyd
from cyclust._core.partition.search cimport Search
from cyclust._core.runtime.random cimport Random
from cyclust._core.runtime.status cimport Status

# The most centres that a breath adds to k.
cdef Py_ssize_t breath_depth(Py_ssize_t k, Py_ssize_t n) noexcept nogil

# Improve the centres of `lloyd`, whose pass runs on `search`. Both have room for a breath.
cdef Status breathe(Lloyd* lloyd, Search* search, Random* rng) noexcept nogil
