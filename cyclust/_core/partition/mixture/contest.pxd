from libc.stdint cimport int32_t, uint64_t

from cyclust._core.partition.mixture.em cimport Estimate
from cyclust._core.partition.mixture.models cimport Model
from cyclust._core.partition.mixture.parameters cimport Prior
from cyclust._core.partition.mixture.space cimport Space
from cyclust._core.partition.mixture.starts cimport Start
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status

cdef struct MixtureOptions:
    Py_ssize_t k
    Model model
    Start start
    Py_ssize_t n_init
    double regularization   # the prior's strength, in rows; negative for the default
    Py_ssize_t max_iter
    double tol
    uint64_t seed
    const double* centers   # under CENTERS: k x d, in the caller's units
    const int32_t* labels   # under LABELS: from 0 to k - 1

# What all the starts and models of one fit share.
cdef struct Setting:
    const Matrix* X
    const MixtureOptions* options
    Space space
    Prior prior
    double* variances       # of the columns
    double n_rows           # the total weight, in rows
    # The first start:
    const int32_t* labels
    double* centers         # from which the labels came, in the caller's units
    double* means

# The best estimate of one model, assessed. It lives in `keep`.
cdef Status best_estimate(
    const Setting* setting, Model model, Estimate* best, Scratch* keep
) noexcept nogil
