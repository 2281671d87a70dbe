# What a core function returns. The values are part of the C API: add, never renumber.

cdef enum Status:
    OK = 0
    BAD_ARGUMENT = 1
    NO_MEMORY = 2       # Run.bytes_needed says how much
    STOPPED = 3         # the callback asked for it
    INFINITE_CELL = 4
    EMPTY_ROW = 5       # no cell of a row is observed
    FLAT_ROW = 6        # constant under correlation, all zero under cosine
    TOO_FEW_ROWS = 7    # fewer distinct rows than clusters
    BAD_DISTANCES = 8   # given distances are negative, asymmetric or not zero on the diagonal
    NO_DISTANCE = 9     # a pair of rows shares too few columns
    DEGENERATE = 10     # a model cannot be estimated from these rows
