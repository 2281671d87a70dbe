from cyclust._core.kernels.panels cimport PanelKernels
from cyclust._core.kernels.strips cimport Measure


cdef struct GapKernels:
    # For rows that were packed by `zeroed` under `expand`, and otherwise by `plain`.
    Measure measure
    # These list the missing cells behind each tile's panels. They have only `pack`.
    PanelKernels plain, zeroed
