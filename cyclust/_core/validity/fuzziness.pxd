from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

cdef struct Fuzziness:
    double coefficient, entropy
    double xie_beni         # only with rows and centres

# The indices of `memberships`, a surveyed n x k matrix. BAD_ARGUMENT unless its rows are shares of
# 1. X may be NULL; otherwise its weights count, and `centers` are in the caller's units.
cdef Status fuzziness(
    const Matrix* memberships, const Matrix* X, const double* centers, double m, Fuzziness* out,
    Run* run,
) noexcept nogil
