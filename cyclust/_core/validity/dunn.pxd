from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run
from cyclust._core.validity.labellings cimport Labellings

# One index for each labelling. It is 0 if two clusters touch, or else infinite if none has any
# extent, and NaN if no pair from two clusters has a distance.
cdef Status dunn(const Matrix* X, Labellings labellings, double* indices, Run* run) noexcept nogil
