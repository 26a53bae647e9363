"""The part of `cupyx` that goes with RawKernel. Where CuPy is not installed, `import cupyx` gives this package."""

import sys
from importlib.util import find_spec
from typing import Any

from rawsim.cupyx import profiler
from rawsim.errors import missing_name_error

if "cupyx" not in sys.modules and find_spec("cupyx") is None:
    sys.modules.update({"cupyx": sys.modules[__name__], "cupyx.profiler": profiler})


def __getattr__(name: str) -> Any:
    """Raise an AttributeError that explains that the simulator lacks this name of `cupyx`."""
    raise missing_name_error("cupyx", name)
