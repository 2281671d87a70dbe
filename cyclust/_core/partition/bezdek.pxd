from cyclust._core.partition.lloyd cimport Lloyd
from cyclust._core.partition.source cimport Source
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status

# Fuzzy centres on their way down, over any source of the fuzzy pass.
cdef struct Bezdek:
    Source source
    Lloyd hard              # holds the statistics, and reseats centres
    Py_ssize_t k
    double* centers         # in working units, with room for m after them
    double m
    double objective        # as last measured, in working units
    Py_ssize_t n_iter
    bint converged, collapsed
    double* spare           # k x d

# `bezdek` must not move once it is open. Test `keep.failed` afterwards.
cdef void open_bezdek(Bezdek* bezdek, Source source, Py_ssize_t k, Scratch* keep) noexcept nogil

# Ask the source about the centres as they stand. The answer is in `hard.statistics`.
cdef Status ask(Bezdek* bezdek, int request) noexcept nogil

# Move each centre to the mean of its fuzzy record. Return how much that lowers the objective.
cdef double move_centers(Bezdek* bezdek) noexcept nogil

# Move the centres that are nearest to no row onto far rows. TOO_FEW_ROWS sets `hard.distinct`.
cdef Status reseat_idle(Bezdek* bezdek) noexcept nogil

# Update the centres until an update lowers the objective by at most `tol` of it, or `max_iter`
# times. Then measure the errors of the rows nearest to each centre, and set `collapsed`.
cdef Status alternate(Bezdek* bezdek, Py_ssize_t max_iter, double tol) noexcept nogil

# Whether some centre was nearest to no row when the errors were last measured.
cdef bint any_idle(const Bezdek* bezdek) noexcept nogil

# Set `objective` to that of the centres as they stand.
cdef Status measure_objective(Bezdek* bezdek) noexcept nogil
