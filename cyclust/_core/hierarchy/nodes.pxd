from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status

# A node covers `size` consecutive places of the leaf order, from `start`.
cdef struct Node:
    Py_ssize_t left, right      # -1 for a leaf
    Py_ssize_t start, size
    double height

# Nodes below n are the rows, and node 2n - 2 is the root. Children precede their parent.
cdef struct Tree:
    Py_ssize_t n
    Node* nodes
    Py_ssize_t* leaves          # the rows from left to right

# Read the (n - 1) x 4 linkage matrix of n rows. BAD_ARGUMENT if it is not a tree's.
cdef Status read_tree(
    Tree* tree, const double* linkage, Py_ssize_t n, Scratch* scratch
) noexcept nogil

# The mean over the rows of 1 - (the height at which the row joins) / (the greatest height).
cdef double coefficient(const Tree* tree) noexcept nogil
