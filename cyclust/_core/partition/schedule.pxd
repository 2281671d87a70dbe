# How the radius and the rate of a map fall during training.

from libc.math cimport pow

cdef struct Schedule:
    double first_radius, last_radius
    double first_rate, last_rate
    Py_ssize_t epochs       # in the last of which they reach their last values

# What one epoch saw and did, in working units.
cdef struct Epoch:
    double weight
    double squares, distances   # weighted sums, from the rows to the nodes that won them
    double moved                # the sum of the nodes' squared moves


cdef inline double progress_at(double step, double steps) noexcept nogil:
    """From 0 at the first step to 1 at the last, and after it."""
    return 1 if step >= steps - 1 else step / (steps - 1)


cdef inline double radius_at(const Schedule* schedule, double progress) noexcept nogil:
    """One more than the radius falls geometrically, which lets it end at zero."""
    cdef double first = schedule.first_radius, last = schedule.last_radius
    if progress == 1 or first == last:
        return last
    return max(last, (1 + first) * pow((1 + last) / (1 + first), progress) - 1)


cdef inline double rate_at(const Schedule* schedule, double progress) noexcept nogil:
    return schedule.last_rate + (1 - progress) * (schedule.first_rate - schedule.last_rate)
