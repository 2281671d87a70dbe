from libc.stdint cimport int32_t

from cyclust._core.partition.mixture.em cimport Em
from cyclust._core.partition.mixture.expectation cimport Expectation
from cyclust._core.partition.mixture.space cimport Space
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.random cimport Random
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

cdef enum Start:
    VARIED = 0          # k-means and random seeds, on rows as they are, standardized and whitened
    KMEANS = 1
    SPREAD_SEEDS = 2    # the rows nearest to k-means++ seeds
    RANDOM_SEEDS = 3    # ... or to random rows
    CENTERS = 4
    LABELS = 5

# The rows on which all starts but the first are tried, and the same rows in other coordinates.
cdef struct Views:
    Matrix rows, standardized, whitened

# Label the rows by one kind of start, other than LABELS. `centers` holds k, in the caller's units,
# and is read only under CENTERS. After TOO_FEW_ROWS, `distinct` says how many there are.
cdef Status partition_rows(
    const Matrix* X, Start start, Py_ssize_t k, Random* rng, double* centers, int32_t* labels,
    Py_ssize_t* distinct, Run* run,
) noexcept nogil

# Views of all the rows, or of a sample of `size` if they are many more. `variances` is by column.
cdef Status open_views(
    Views* views, const Matrix* X, Py_ssize_t size, Start start, bint oriented, const Space* space,
    const double* variances, Random* rng, Scratch* keep,
) noexcept nogil

# Label `views.rows` for start number `index`, from 1.
cdef Status partition_view(
    const Views* views, Start start, Py_ssize_t index, Py_ssize_t k, Random* rng, double* centers,
    int32_t* labels, Run* run,
) noexcept nogil

# Label `views.rows`, opened for VARIED starts, with k clusters of like weight.
cdef Status halve_rows(const Views* views, Py_ssize_t k, int32_t* labels, Run* run) noexcept nogil

# Fit the estimate, which holds their means, to labels for the rows of `state`, EM's source.
cdef Status fit_labels(Em* em, Expectation* state, const int32_t* labels) noexcept nogil
