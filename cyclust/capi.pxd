# cyclust for Cython code: `from cyclust cimport capi`. docs/c-api.md is the manual.
#
# X is n x d, row-major, with NaN for missing cells. The caller owns every output. Each function
# checks its arguments and returns a Status; `options` and `facts` may be NULL. Within one
# ABI_VERSION, declarations are only ever added to this file.

cdef enum:
    ABI_VERSION = 1
    N_FACTS = 32            # the doubles that `facts` must hold

cdef enum Status:
    OK = 0
    BAD_ARGUMENT = 1
    NO_MEMORY = 2
    STOPPED = 3             # by the callback
    INFINITE_CELL = 4
    EMPTY_ROW = 5           # a row has no observed cell
    FLAT_ROW = 6            # constant under correlation, all zero under cosine
    TOO_FEW_ROWS = 7        # fewer distinct rows than clusters
    BAD_DISTANCES = 8
    NO_DISTANCE = 9         # a pair of rows shares too few columns
    DEGENERATE = 10

# What `options_set` sets. Each has the name, the meaning and the default that it has in Python.
cdef enum Option:
    N_THREADS = 0
    METRIC = 1
    INIT = 2
    N_INIT = 3
    MAX_ITER = 4
    TOL = 5
    REFINE = 6
    FUZZIFIER = 7           # m
    COVARIANCE = 8
    REGULARIZATION = 9
    ONLINE = 10             # nonzero for method="online"
    RECTANGULAR = 11        # nonzero for grid="rectangular"
    TOROIDAL = 12
    BUBBLE = 13             # nonzero for neighborhood="bubble"
    EPOCHS = 14
    FIRST_RADIUS = 15
    LAST_RADIUS = 16
    FIRST_RATE = 17
    LAST_RATE = 18

cdef enum Metric:
    EUCLIDEAN = 0
    MANHATTAN = 1
    CHEBYSHEV = 2
    COSINE = 3
    CORRELATION = 4
    ABSOLUTE_CORRELATION = 5
    SPEARMAN = 6
    PRECOMPUTED = 7         # X is n x n
    CONDENSED = 8           # X is the n (n - 1) / 2 distances; pass n as d too
    SQEUCLIDEAN = 9

cdef enum Init:
    GIVEN_CENTERS = 0       # read from `centers`
    KMEANS_PLUS_PLUS = 1    # k-means, fuzzy c-means, mixtures
    RANDOM_ROWS = 2         # k-means, mixtures, maps
    FARTHEST = 3            # k-means
    KMEANS = 4              # fuzzy c-means, mixtures
    RANDOM_VALUES = 5       # memberships, or a map's codebook
    PCA = 6                 # maps
    GIVEN_LABELS = 7        # mixtures; read from `labels`
    VARIED = 8              # mixtures; "auto" in Python

cdef enum Covariance:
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

cdef enum Linkage:
    SINGLE = 0
    COMPLETE = 1
    AVERAGE = 2
    WEIGHTED = 3
    WARD = 4
    CENTROID = 5
    MEDIAN = 6

cdef enum Splitting:
    DIANA = 0
    MAXCUT = 1
    BISECTING = 2

cdef enum Index:
    SILHOUETTE = 0
    DAVIES_BOULDIN = 1
    CALINSKI_HARABASZ = 2
    DUNN = 3

# Places in `facts`. A fit sets those that it has, and the rest to NaN.
cdef enum Fact:
    N_ITER = 0
    CONVERGED = 1
    INERTIA = 2
    OBJECTIVE = 3
    FUZZIFIER_USED = 4
    COLLAPSED = 5
    LOG_LIKELIHOOD = 6
    N_PARAMETERS = 7
    BIC = 8
    COVARIANCE_USED = 9
    QUANTIZATION_ERROR = 10
    TOPOGRAPHIC_ERROR = 11

# Opaque. Calls only read it, so threads may share one.
ctypedef void Options

# Called on the calling thread about 20 times a second. Nonzero stops the call.
ctypedef int (*Callback)(void* user, double done, double total) noexcept nogil

# The version of the installed library, to compare with ABI_VERSION.
cdef int abi_version() noexcept nogil
cdef const char* status_message(int status) noexcept nogil

cdef Options* options_new() noexcept nogil      # NULL if memory ran out
cdef void options_free(Options* options) noexcept nogil
cdef int options_set(Options* options, int option, double value) noexcept nogil
cdef int options_set_seed(Options* options, unsigned long long seed) noexcept nogil     # default 0
# One weight a row, for the four partition methods; the largest from 1e-100 to 1e100. Not copied.
cdef int options_set_weights(Options* options, const double* weights) noexcept nogil
cdef int options_set_callback(Options* options, Callback callback, void* user) noexcept nogil

# centers: k x d. labels: n.
cdef int kmeans_f32(
    const float* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t k, const Options* options,
    double* centers, int* labels, double* facts,
) noexcept nogil
cdef int kmeans_f64(
    const double* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t k, const Options* options,
    double* centers, int* labels, double* facts,
) noexcept nogil

# Label each row by its nearest centre.
cdef int assign_f32(
    const float* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t k, const Options* options,
    const double* centers, int* labels,
) noexcept nogil
cdef int assign_f64(
    const double* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t k, const Options* options,
    const double* centers, int* labels,
) noexcept nogil

# memberships: n x k, or NULL.
cdef int fuzzy_cmeans_f32(
    const float* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t k, const Options* options,
    double* centers, int* labels, double* memberships, double* facts,
) noexcept nogil
cdef int fuzzy_cmeans_f64(
    const double* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t k, const Options* options,
    double* centers, int* labels, double* memberships, double* facts,
) noexcept nogil

# The memberships of any rows, for fitted centres and fuzzifier.
cdef int fuzzy_memberships_f32(
    const float* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t k, const Options* options,
    const double* centers, double m, double* memberships,
) noexcept nogil
cdef int fuzzy_memberships_f64(
    const double* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t k, const Options* options,
    const double* centers, double m, double* memberships,
) noexcept nogil

# A map of rows x columns nodes; centers has a line for each.
cdef int som_f32(
    const float* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t rows, Py_ssize_t columns,
    const Options* options, double* centers, int* labels, double* facts,
) noexcept nogil
cdef int som_f64(
    const double* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t rows, Py_ssize_t columns,
    const Options* options, double* centers, int* labels, double* facts,
) noexcept nogil

# weights: k. covariances: k x d x d whatever the model, or NULL. memberships: n x k, or NULL.
cdef int gaussian_mixture_f32(
    const float* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t k, const Options* options,
    double* centers, int* labels, double* weights, double* covariances, double* memberships,
    double* facts,
) noexcept nogil
cdef int gaussian_mixture_f64(
    const double* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t k, const Options* options,
    double* centers, int* labels, double* weights, double* covariances, double* memberships,
    double* facts,
) noexcept nogil

# tree: SciPy's linkage matrix, (n - 1) x 4.
cdef int agglomerative_f32(
    const float* X, Py_ssize_t n, Py_ssize_t d, int linkage, const Options* options, double* tree
) noexcept nogil
cdef int agglomerative_f64(
    const double* X, Py_ssize_t n, Py_ssize_t d, int linkage, const Options* options, double* tree
) noexcept nogil

cdef int divisive_f32(
    const float* X, Py_ssize_t n, Py_ssize_t d, int splitting, const Options* options, double* tree
) noexcept nogil
cdef int divisive_f64(
    const double* X, Py_ssize_t n, Py_ssize_t d, int splitting, const Options* options,
    double* tree,
) noexcept nogil

# ordered: the same tree, with its leaves in the optimal order.
cdef int order_leaves_f32(
    const float* X, Py_ssize_t n, Py_ssize_t d, const Options* options, const double* tree,
    double* ordered,
) noexcept nogil
cdef int order_leaves_f64(
    const double* X, Py_ssize_t n, Py_ssize_t d, const Options* options, const double* tree,
    double* ordered,
) noexcept nogil

# One Index of labels in 0..k-1, each of which is in use; NaN where it is undefined.
cdef int score_f32(
    const float* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t k, const Options* options,
    const int* labels, int index, double* value,
) noexcept nogil
cdef int score_f64(
    const double* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t k, const Options* options,
    const int* labels, int index, double* value,
) noexcept nogil

# widths: n.
cdef int silhouette_samples_f32(
    const float* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t k, const Options* options,
    const int* labels, double* widths,
) noexcept nogil
cdef int silhouette_samples_f64(
    const double* X, Py_ssize_t n, Py_ssize_t d, Py_ssize_t k, const Options* options,
    const int* labels, double* widths,
) noexcept nogil

# Label the n rows of a tree by exactly k clusters.
cdef int cut_tree(const double* tree, Py_ssize_t n, Py_ssize_t k, int* labels) noexcept nogil
