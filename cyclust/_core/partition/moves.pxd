# The update of one centre from a record of sums.

from libc.string cimport memcpy, memset

from cyclust._core.rows.reading cimport project
from cyclust._core.rows.tally cimport record_mean
from cyclust._core.runtime.matrix cimport Matrix, is_spherical


cdef inline void move_to_mean(
    const Matrix* frame, const double* record, const double* center, double* mean
) noexcept nogil:
    """Set `mean` to the record's, on the sphere if the metric is spherical. Where the record says
    nothing, it is `center`."""
    if is_spherical(frame.metric):
        memset(mean, 0, frame.d * sizeof(double))
    else:
        memcpy(mean, center, frame.d * sizeof(double))
    record_mean(frame, record, mean)
    if not project(frame, mean):
        memcpy(mean, center, frame.d * sizeof(double))
