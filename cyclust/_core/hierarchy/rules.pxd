from cyclust._core.kernels.linkages cimport Linkage
