"""What Linux allows this process. Elsewhere the files are absent, and there is no known limit."""

from libc.math cimport INFINITY
from libc.stdio cimport FILE, fclose, fgets, fopen, snprintf, sscanf
from libc.string cimport strrchr


cdef int scan_file(const char* path, const char* pattern, void* first, void* second) noexcept nogil:
    """Parse the first line that fits `pattern`, and return the number of fields read."""
    cdef char[512] line
    cdef int fields = 0
    cdef FILE* file = fopen(path, "r")
    if not file:
        return 0
    while fields <= 0 and fgets(line, sizeof(line), file):
        fields = sscanf(line, pattern, first, second)
    fclose(file)
    return max(fields, 0)


cdef double number_in(const char* path, const char* pattern) noexcept nogil:
    """A positive number, or the ratio of two; infinity if the file has none."""
    cdef double value = 0, divisor = 1
    scan_file(path, pattern, &value, &divisor)
    return value / divisor if value > 0 else INFINITY


cdef double tightest(const char* name) noexcept nogil:
    """The lowest limit from this process's control group (version 2) up to the root."""
    cdef char[512] group
    cdef char[600] path
    cdef char* slash
    cdef double limit = INFINITY
    group[0] = 0
    scan_file("/proc/self/cgroup", "0::%500s", group, NULL)
    while True:
        snprintf(path, sizeof(path), "/sys/fs/cgroup%s/%s", group, name)
        limit = min(limit, number_in(path, "%lf %lf"))
        slash = strrchr(group, c"/")
        if not slash:
            return limit
        slash[0] = 0


cdef double cpu_quota() noexcept nogil:
    cdef double slice = number_in("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "%lf")
    if slice < INFINITY:
        return slice / number_in("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "%lf")
    return tightest("cpu.max")


cdef double available_memory() noexcept nogil:
    return min(
        1024 * number_in("/proc/meminfo", "MemAvailable: %lf"),
        tightest("memory.max"),
        number_in("/sys/fs/cgroup/memory/memory.limit_in_bytes", "%lf"),
    )


def free_bytes() -> float:
    """The bytes that can still be allocated and used."""
    return available_memory()
