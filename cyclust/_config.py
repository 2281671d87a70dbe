"""What this installation uses."""

import numpy as np

from cyclust._bindings.calls import configuration

__version__ = "0.1.0"


def show_config() -> None:
    """Print the instruction set and threads in use.

    ``CYCLUST_ISA``, read at import, caps the set at ``baseline``, ``avx2`` or ``avx512``.

    Examples
    --------
    >>> show_config()
    cyclust ...
    instruction set: ...
    OpenMP: ...
    default threads: ...
    """
    found = configuration()
    print(f"cyclust {__version__}, NumPy {np.__version__}")
    print(f"instruction set: {found['instruction_set']} (of {', '.join(found['supported'])})")
    print(f"OpenMP: {'yes' if found['openmp'] else 'no'}")
    print(f"default threads: {found['threads']}")
