cdef enum Precision:
    F32 = 0
    F64 = 1

# The table of functions of one kernel, built for this CPU. Call it at import.
cdef const void* load_kernels(str name, Precision precision) except NULL
