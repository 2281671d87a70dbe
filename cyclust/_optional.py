"""Optional packages, imported when first used."""

from importlib import import_module
from types import ModuleType

_EXTRAS = {
    "dask": "dask",
    "matplotlib": "plot",
    "pandas": "pandas",
    "sklearn": "sklearn",
    "tqdm": "progress",
}


def require(module: str) -> ModuleType:
    """Import an optional module, or say which extra installs it."""
    package = module.partition(".")[0]
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f"this needs {package}, which comes with the extra cyclust[{_EXTRAS[package]}]"
        ) from error
