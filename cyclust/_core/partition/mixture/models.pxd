# mclust's models. A covariance is volume x orientation x shape x orientation', and the letters say
# whether the volume, the shape and the orientation are Equal, Variable or the Identity.

cdef enum Model:
    AUTOMATIC = -1
    EII = 0
    VII = 1
    EEI = 2
    VEI = 3
    EVI = 4
    VVI = 5
    EEE = 6
    VEE = 7
    EVE = 8
    VVE = 9
    EEV = 10
    VEV = 11
    EVV = 12
    VVV = 13

cdef enum Freedom:
    IDENTITY
    EQUAL
    VARIABLE


cdef inline Freedom volume_of(Model model) noexcept nogil:
    return VARIABLE if model % 2 else EQUAL


cdef inline Freedom shape_of(Model model) noexcept nogil:
    return IDENTITY if model < EEI else VARIABLE if (model - EEI) % 4 >= 2 else EQUAL


cdef inline Freedom orientation_of(Model model) noexcept nogil:
    return IDENTITY if model < EEE else EQUAL if model < EEV else VARIABLE


cdef inline bint is_oriented(Model model) noexcept nogil:
    return model >= EEE


cdef inline Py_ssize_t covariance_size(Model model, Py_ssize_t d) noexcept nogil:
    return d * d if is_oriented(model) else d


cdef inline Py_ssize_t copies(Freedom freedom, Py_ssize_t k) noexcept nogil:
    return 0 if freedom == IDENTITY else 1 if freedom == EQUAL else k


cdef inline Py_ssize_t count_parameters(Model model, Py_ssize_t k, Py_ssize_t rank) noexcept nogil:
    return (
        k - 1 + k * rank + copies(volume_of(model), k) + copies(shape_of(model), k) * (rank - 1)
        + copies(orientation_of(model), k) * (rank * (rank - 1) // 2)
    )


cdef inline Py_ssize_t rows_per_component(Model model, Py_ssize_t rank) noexcept nogil:
    """The fewest rows from which a component's own parameters can be estimated."""
    if orientation_of(model) == VARIABLE:
        return rank + 1
    return 2 if volume_of(model) == VARIABLE or shape_of(model) == VARIABLE else 1


cdef inline Py_ssize_t rows_in_all(Model model, Py_ssize_t k, Py_ssize_t rank) noexcept nogil:
    """The fewest rows from which all the parameters can be."""
    return max(k * rows_per_component(model, rank), k + (rank if is_oriented(model) else 1))
