"""The methods as scikit-learn estimators. They need the extra ``cyclust[sklearn]``.

Each calls its function, and keeps what that returned as ``result_``.
"""

from cyclust._optional import require

require("sklearn")

from cyclust.estimators._centers import FuzzyCMeans, KMeans, SelfOrganizingMap  # noqa: E402
from cyclust.estimators._mixture import GaussianMixture  # noqa: E402
from cyclust.estimators._trees import Agglomerative, Divisive  # noqa: E402

__all__ = [
    "Agglomerative",
    "Divisive",
    "FuzzyCMeans",
    "GaussianMixture",
    "KMeans",
    "SelfOrganizingMap",
]
