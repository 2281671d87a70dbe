# The number of CPUs that the control group allows, or infinity.
cdef double cpu_quota() noexcept nogil

# The bytes that can still be allocated and used, or infinity where the system does not say.
cdef double available_memory() noexcept nogil
