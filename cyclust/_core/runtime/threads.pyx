"""The one parallel loop, and the polling that serves progress and Ctrl-C.

This is the only module that links OpenMP. Tasks are handed out dynamically, so results are
repeatable only because no task's arithmetic depends on the thread that runs it.
"""

from cython.parallel cimport prange, threadid
from libc.math cimport ceil

from cyclust._core.runtime.limits cimport cpu_quota
from cyclust._core.runtime.status cimport OK, STOPPED


cdef extern from * nogil:
    """
    #include <time.h>
    #ifdef _OPENMP
    #include <omp.h>
    #define HAVE_OPENMP 1
    #else
    #define HAVE_OPENMP 0
    #define omp_get_max_threads() 1
    #define omp_get_num_procs() 1
    #endif
    #ifdef _WIN32
    #include <process.h>
    #define getpid _getpid
    static double seconds(void) { return (double)clock() / CLOCKS_PER_SEC; }
    #else
    #include <unistd.h>
    static double seconds(void) {
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        return now.tv_sec + 1e-9 * now.tv_nsec;
    }
    #endif
    #define SHARED_FLAG(flag) (*(volatile int*)(flag))
    """
    bint HAVE_OPENMP
    int omp_get_max_threads()
    int omp_get_num_procs()
    long getpid()
    double seconds()
    int SHARED_FLAG(int* flag)
    unsigned long PyThread_get_thread_ident()

cdef enum:
    MOST_THREADS = 1024
    # What a parallel loop costs, with the cache lines that then change hands.
    WAKING_CYCLES = 40000
    CYCLES_PER_THREAD = 2000

cdef double POLL_SECONDS = 0.05
cdef long first_process = getpid()
cdef int quota = <int>ceil(min(cpu_quota(), <double>MOST_THREADS))

# For benchmarks: run every task on the calling thread, and add up the seconds that sharing them out
# would have saved.
cdef bint rehearsing = False
cdef double saved = 0

OPENMP = HAVE_OPENMP


def rehearse(bint on) -> float:
    """Start or end a rehearsal, and return the seconds saved since the previous call."""
    global rehearsing, saved
    result, rehearsing, saved = saved, on, 0
    return result


def poll_every(double interval) -> float:
    """For tests: at 0, every chance to stop is polled. Return the previous seconds."""
    global POLL_SECONDS
    previous, POLL_SECONDS = POLL_SECONDS, interval
    return previous


def thread_count() -> int:
    """The number of threads that a call uses by default."""
    return new_run(0, NULL, NULL).n_threads


cdef int default_threads() noexcept nogil:
    return max(1, min(omp_get_max_threads(), omp_get_num_procs(), quota))


cdef Run new_run(int n_threads, Poll poll, void* user) noexcept nogil:
    # The OpenMP thread pool does not survive a fork, and a child that used it would hang.
    if not HAVE_OPENMP or getpid() != first_process:
        n_threads = 1
    elif n_threads <= 0:
        n_threads = default_threads()
    return Run(
        min(n_threads, <int>MOST_THREADS), 0, 0, 0, NULL, poll, user,
        PyThread_get_thread_ident(), seconds() + POLL_SECONDS, 0,
    )


cdef Run serial_run(Run* parent) noexcept nogil:
    return Run(1, 0, 0, 0, parent, NULL, NULL, 0, 0, 0)


cdef bint stopped(Run* run) noexcept nogil:
    while run.parent:
        run = run.parent
    if SHARED_FLAG(&run.stop):
        return True
    if run.poll and PyThread_get_thread_ident() == run.caller and seconds() >= run.next_poll:
        run.stop = run.poll(run.user, run.done, run.total)
        run.next_poll = seconds() + POLL_SECONDS
        return run.stop
    return False


cdef void rehearse_tasks(Task task, void* job, Py_ssize_t count, int n_threads) noexcept nogil:
    global saved
    cdef double first = seconds(), last = first, start, longest = 0
    cdef Py_ssize_t index
    for index in range(count):
        task(job, index, 0)
        start, last = last, seconds()
        longest = max(longest, last - start)
    saved += last - first - max((last - first) / n_threads, longest)


cdef Status parallel_for(
    Run* run, Task task, void* job, Py_ssize_t count, double work
) noexcept nogil:
    cdef Py_ssize_t index
    cdef double overhead = WAKING_CYCLES + run.n_threads * CYCLES_PER_THREAD
    if run.n_threads == 1 or count < 2 or work < overhead:
        for index in range(count):
            if index and stopped(run):
                break
            task(job, index, 0)
    elif rehearsing:
        rehearse_tasks(task, job, count, run.n_threads)
    else:
        for index in prange(count, schedule="dynamic", num_threads=run.n_threads):
            if not stopped(run):
                task(job, index, threadid())
    return STOPPED if stopped(run) else OK
