"""Threads, progress and Ctrl-C on the way in; exceptions on the way out."""

from cpython.exc cimport PyErr_CheckSignals

from cyclust._core.runtime.status cimport (
    BAD_DISTANCES, DEGENERATE, EMPTY_ROW, FLAT_ROW, INFINITE_CELL, NO_DISTANCE, NO_MEMORY, OK,
    STOPPED, TOO_FEW_ROWS,
)
from cyclust._core.runtime.threads cimport new_run

from cyclust._core.runtime import cpu, limits, threads

FAULTS = {
    INFINITE_CELL: "infinite cell",
    EMPTY_ROW: "empty row",
    FLAT_ROW: "flat row",
    TOO_FEW_ROWS: "too few rows",
    BAD_DISTANCES: "bad distances",
    NO_DISTANCE: "no distance",
    DEGENERATE: "degenerate",
}


class CoreError(ValueError):
    """The core refused its input. The argument is a value of FAULTS, for the facade to explain."""


cdef int poll(void* user, double done, double total) noexcept with gil:
    cdef Call call = <Call>user
    try:
        PyErr_CheckSignals()
        if call.report is not None:
            call.report(done, total)
    except BaseException as error:
        call.error = error
        return 1
    return 0


cdef class Call:
    """`report(done, total)` is called now and then; if it raises, the call stops."""

    def __init__(self, int n_threads, report=None):
        self.report = report
        self.run = new_run(n_threads, poll, <void*>self)

    @property
    def n_threads(self):
        return self.run.n_threads

    def finished(self):
        """The last report, of a call that has ended well."""
        done = max(self.run.done, self.run.total)
        return done, done

    def advance(self, double done, double total):
        """Report the progress of a loop in Python."""
        self.run.done, self.run.total = done, total
        if self.report is not None:
            self.report(done, total)

    def poll(self):
        """Report the core's progress, from a loop in Python that it waits for."""
        self.advance(self.run.done, self.run.total)

    cdef int check(self, Status status) except -1:
        if status == OK:
            return 0
        if status == STOPPED:
            try:
                raise self.error
            finally:
                self.error = None
        if status == NO_MEMORY:
            raise no_memory(self.run.bytes_needed)
        raise CoreError(FAULTS.get(status, "bad argument"))


def no_memory(double needed):
    free = limits.free_bytes()
    known = f", and {free / 2**30:,.2f} GiB are available" if free < needed else ""
    return MemoryError(f"this needs at least {needed / 2**30:,.2f} GiB of memory{known}")


def too_few_rows(k, distinct):
    """A plain ValueError, whose attribute `distinct` is the most clusters that the rows allow."""
    rows = "row" if distinct == 1 else "rows"
    error = ValueError(f"k is {k}, but X has only {distinct} distinct {rows}; lower k")
    error.distinct = distinct
    return error


def require_memory(double needed):
    """Raise MemoryError unless that many bytes can be had."""
    if needed > 2**26 and needed > limits.free_bytes():
        raise no_memory(needed)


def configuration():
    return {
        "instruction_set": cpu.INSTRUCTION_SET,
        "supported": cpu.SUPPORTED,
        "openmp": threads.OPENMP,
        "threads": threads.thread_count(),
    }
