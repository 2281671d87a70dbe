"""Choose the instruction set, once, at import. A variant that the CPU lacks is never loaded."""

import os
from importlib import import_module

from cpython.pycapsule cimport PyCapsule_GetPointer


cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GNUC__)
    #define HAS(feature) __builtin_cpu_supports(feature)
    #else
    #define HAS(feature) 0
    #endif
    #define HAS_AVX2 (HAS("avx2") && HAS("fma"))
    #define HAS_AVX512 (HAS("avx512f") && HAS("avx512dq") && HAS("avx512vl") && HAS("avx512bw"))
    """
    bint HAS_AVX2, HAS_AVX512

LEVELS = ("baseline", "avx2", "avx512")
SUPPORTED = LEVELS[:3 if HAS_AVX512 else 2 if HAS_AVX2 else 1]


cdef str choose():
    ceiling = os.environ.get("CYCLUST_ISA", "").lower() or LEVELS[2]
    if ceiling not in LEVELS:
        raise ImportError(f"CYCLUST_ISA is {ceiling!r}; it must be one of {', '.join(LEVELS)}")
    return LEVELS[min(LEVELS.index(ceiling), len(SUPPORTED) - 1)]


INSTRUCTION_SET = choose()


cdef const void* load_kernels(str name, Precision precision) except NULL:
    suffix = "f32" if precision == F32 else "f64"
    module = import_module(f"cyclust._core.kernels.{name}_{INSTRUCTION_SET}_{suffix}")
    return PyCapsule_GetPointer(module.table, NULL)
