from cyclust._core.runtime.status cimport Status

# Called on the calling thread about 20 times a second. Nonzero stops the run.
ctypedef int (*Poll)(void* user, double done, double total) noexcept nogil

# One piece of a job. `thread` is below Run.n_threads, and indexes per-thread scratch memory.
ctypedef void (*Task)(void* job, Py_ssize_t index, int thread) noexcept nogil

# One call into the core.
cdef struct Run:
    int n_threads
    double done, total          # progress, set by the algorithm; total is 0 when unknown
    double bytes_needed         # after NO_MEMORY
    Run* parent
    Poll poll
    void* user
    unsigned long caller
    double next_poll
    int stop

cdef int default_threads() noexcept nogil

# `n_threads` of 0 means the default. `poll` may be NULL.
cdef Run new_run(int n_threads, Poll poll, void* user) noexcept nogil

# A one-thread run for use inside a task of `parent`. It stops when the parent does.
cdef Run serial_run(Run* parent) noexcept nogil

# Whether to give up. Cheap, and safe on any thread: call it in loops that may pass 50 ms.
cdef bint stopped(Run* run) noexcept nogil

# Run `count` tasks in any order. `work` estimates their total in CPU cycles: a job too small to
# repay waking the threads stays on the calling one. Returns OK or STOPPED.
cdef Status parallel_for(
    Run* run, Task task, void* job, Py_ssize_t count, double work
) noexcept nogil
