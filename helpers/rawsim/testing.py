"""`cupy.testing`: NumPy's assertions, for arrays on the device or on the host."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rawsim.arrays.creation import asnumpy
from rawsim.arrays.ndarray import ndarray
from rawsim.errors import missing_name_error


def _on_the_host(name: str) -> Callable[..., None]:
    """Return NumPy's assertion of this name, wrapped so that it first brings device arrays to the host."""

    def assertion(*inputs: Any, **options: Any) -> None:
        """Bring any device arrays to the host, and call NumPy's assertion on them."""
        __tracebackhide__ = True
        named = {key: asnumpy(value) if isinstance(value, ndarray) else value for key, value in options.items()}
        getattr(np.testing, name)(*map(asnumpy, inputs[:2]), *inputs[2:], **named)

    assertion.__name__ = name
    return assertion


assert_allclose = _on_the_host("assert_allclose")
assert_array_almost_equal = _on_the_host("assert_array_almost_equal")
assert_array_almost_equal_nulp = _on_the_host("assert_array_almost_equal_nulp")
assert_array_equal = _on_the_host("assert_array_equal")
assert_array_less = _on_the_host("assert_array_less")
assert_array_max_ulp = _on_the_host("assert_array_max_ulp")


def assert_array_list_equal(xlist: Any, ylist: Any, err_msg: str = "", verbose: bool = True) -> None:
    """Raise AssertionError unless two lists hold equal arrays, in the same order."""
    if len(xlist) != len(ylist):
        raise AssertionError(f"One list has {len(xlist)} arrays, and the other {len(ylist)}.")
    for x, y in zip(xlist, ylist, strict=True):
        assert_array_equal(x, y, err_msg, verbose)


def __getattr__(name: str) -> Any:
    """Raise an AttributeError that explains that the simulator lacks this name of `cupy.testing`."""
    raise missing_name_error("cp.testing", name)
