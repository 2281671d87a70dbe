from cyclust._core.rows.packing cimport Packed
from cyclust._core.runtime.random cimport Random
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

cdef enum Seeding:
    KMEANS_PLUS_PLUS = 0
    RANDOM_ROWS = 1
    FARTHEST_FIRST = 2
    GIVEN_CENTERS = 3

# Choose k rows of positive weight as centres, in working units, with their missing cells filled in.
# `packed` is in float32. Rows may repeat if fewer than k are distinct.
cdef Status seed_centers(
    const Packed* packed, Seeding seeding, Py_ssize_t k, Random* rng, double* centers, Run* run
) noexcept nogil
