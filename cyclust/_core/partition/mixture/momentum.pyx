"""EM with Nesterov's momentum and restarts (O'Donoghue and Candes 2015).

After each update the mixture goes on in the direction in which it has just moved. A leap that
lowers the objective, or leaves no valid mixture, is taken back at the cost of one pass. Only a
plain update can show convergence, and a run never ends on a leap. Memory: one more mixture.
"""

from libc.math cimport INFINITY, fabs

from cyclust._core.partition.mixture.em cimport climb, expect, maximize, objective_of, weight_in
from cyclust._core.partition.mixture.expectation cimport EXPECTED
from cyclust._core.partition.mixture.models cimport EEE, EEI, EII, VII, VVI, VVV, covariance_size
from cyclust._core.partition.mixture.parameters cimport Mixture
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release, take_zeros
from cyclust._core.runtime.status cimport DEGENERATE, NO_MEMORY, OK


cdef bint takes_momentum(Model model) noexcept nogil:
    return model in (EII, VII, EEI, VVI, EEE, VVV)


cdef void move(Mixture* mixture, double* last, double momentum, bint back) noexcept nogil:
    """Leap from `last` through the mixture, which `last` then holds; or go back to `last`."""
    cdef Py_ssize_t[3] widths = [1, mixture.d, covariance_size(mixture.model, mixture.d)]
    cdef double* arrays[3]
    cdef double value
    cdef Py_ssize_t a, i
    arrays[:] = [mixture.weights, mixture.means, mixture.covariances]
    for a in range(3):
        for i in range(mixture.k * widths[a]):
            value = last[i] if back else arrays[a][i]
            arrays[a][i], last[i] = value + momentum * (value - last[i]), value
        last += mixture.k * widths[a]


cdef Status expect_valid(Em* em) noexcept nogil:
    cdef Py_ssize_t c
    for c in range(em.estimate.mixture.k):
        if not em.estimate.mixture.weights[c] > 0:
            return DEGENERATE
    return expect(em, EXPECTED)


cdef Status leap(Em* em, double* last, Py_ssize_t max_iter, double tol) noexcept nogil:
    cdef Mixture* mixture = &em.estimate.mixture
    cdef double objective = -INFINITY, momentum = 0
    cdef Py_ssize_t streak = 0
    cdef bint settled
    cdef Status status
    while True:
        status = expect_valid(em)
        if momentum and (status == DEGENERATE or (status == OK and objective_of(em) < objective)):
            move(mixture, last, 0, True)
            momentum, streak = 0, 0
            continue
        if status == OK:
            status = maximize(em)
        if status != OK:
            return status
        settled = fabs(objective_of(em) - objective) / weight_in(em) <= tol
        objective = objective_of(em)
        em.estimate.converged = settled and not momentum
        em.estimate.n_iter += 1
        em.run.done += 1
        if em.estimate.converged or em.estimate.n_iter >= max_iter:
            return OK
        streak = 0 if settled else streak + 1
        momentum = max(streak - 1.0, 0.0) / (streak + 2)
        move(mixture, last, momentum, False)


cdef Status hasten(Em* em, Py_ssize_t max_iter, double tol) noexcept nogil:
    cdef const Mixture* mixture = &em.estimate.mixture
    if not (takes_momentum(mixture.model) and tol > 0 and em.estimate.n_iter < max_iter):
        return climb(em, max_iter, tol)
    cdef Scratch scratch = new_scratch(em.run)
    cdef Py_ssize_t size = 1 + mixture.d + covariance_size(mixture.model, mixture.d)
    cdef double* last = <double*>take_zeros(&scratch, mixture.k * size, sizeof(double))
    return release(&scratch, NO_MEMORY if scratch.failed else leap(em, last, max_iter, tol))
