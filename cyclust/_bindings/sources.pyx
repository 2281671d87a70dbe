"""Rows that the core cannot reach itself, such as chunks on other machines."""

import numpy as np

from libc.string cimport memcpy

from cyclust._core.runtime.status cimport OK, STOPPED, Status


cdef Status call_back(
    void* state, const double* model, Py_ssize_t k, int request, double* statistics
) noexcept with gil:
    cdef CallbackSource self = <CallbackSource>state
    cdef double[::1] copy
    cdef const double[::1] summed
    try:
        copy = np.empty(self.model_size)
        memcpy(&copy[0], model, self.model_size * sizeof(double))
        summed = self.accumulate(copy.base, request)
        if summed.shape[0] != self.statistics_size:
            raise ValueError("a pass returned statistics of the wrong size")
        memcpy(statistics, &summed[0], self.statistics_size * sizeof(double))
    except BaseException as error:
        self.call.error = error
        return STOPPED
    return OK


cdef class CallbackSource:
    def __init__(self, accumulate, Rows frame, model_size, statistics_size, Call call):
        self.accumulate, self.frame, self.call = accumulate, frame, call
        self.model_size, self.statistics_size = model_size, statistics_size

    cdef Source source(self):
        return Source(call_back, <void*>self, &self.frame.matrix)
