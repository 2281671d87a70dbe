from libc.stdint cimport int32_t

from cyclust._core.kernels.panels cimport Panels

# How a squared distance is screened.
cdef enum Screen:
    EXPANDED        # by products: fastest, but it blurs rows far from the origin
    DIRECT          # by differences
    INCOMPLETE      # by differences, over each row's observed cells

# Centres for screening: row-major (centre - origin), in float32.
cdef struct Probe:
    float* cells
    float* half_norms       # |centre|^2 / 2; room for k rounded up to 4
    float* labels           # likewise
    float largest_norm      # the largest |centre|^2
    Py_ssize_t k, d

# What is known of each row.
cdef struct Found:
    int32_t* nearest        # the centre that seems nearest
    float* upper            # the distance to it is at most this
    float* lower            # the distance to any other is at least this

# How far the centres moved, rounded up. The *movers* are those that moved most.
cdef struct Sieve:
    float* moved            # by centre; infinite for one that is new or gone
    float most, rest        # the largest of all, and the largest outside the movers

cdef struct NearestKernels:
    # Fill a probe's arrays from k row-major centres, or from those listed.
    void (*aim)(
        Probe* probe, const double* centers, const Py_ssize_t* listed, const double* origin
    ) noexcept nogil
    # Search `count` rows, and fill `found` to the end of their last tile. Those whose nearest
    # centre is not proved are listed in `close`, which has room for 16 more, and counted.
    Py_ssize_t (*search)(
        Screen screen, const Probe* probe, Panels rows, Py_ssize_t count, Found found,
        int32_t* close,
    ) noexcept nogil
    # Bring `known` up to date for `count` rows, measuring only against the movers, if any. Its
    # bounds are padded to whole tiles. Rows no longer proved are listed and counted, as above.
    Py_ssize_t (*sift)(
        Screen screen, const Sieve* sieve, const Probe* movers, Panels rows, Py_ssize_t count,
        Found known, int32_t* open,
    ) noexcept nogil
    # Screen one working row of 32 cells or more, with as much `room`. A centre c can be among its
    # two nearest only if least[c] is at most what this returns.
    double (*shortlist)(
        const Probe* probe, const double* row, const double* origin, float* room, double* least
    ) noexcept nogil
    # For seeding. Lower each row's `gaps` entry to its squared distance from the probe's first
    # centre; then set potentials[c] to the weighted sum of what the gaps would be with centre c
    # too. `weights` may be NULL. At most 32 centres.
    void (*potentials)(
        bint incomplete, const Probe* probe, Panels rows, Py_ssize_t count, const float* weights,
        float* gaps, double* potentials,
    ) noexcept nogil
