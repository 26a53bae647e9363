"""Of `cupy.linalg`, only the norm, with which a script measures a kernel's error."""

from typing import Any

import numpy as np

from rawsim.arrays.routines import wrap_computation
from rawsim.errors import missing_name_error

norm = wrap_computation("linalg.norm", np.linalg.norm)


def __getattr__(name: str) -> Any:
    """Raise an AttributeError that explains that the simulator lacks this name of `cupy.linalg`."""
    raise missing_name_error("cp.linalg", name)
