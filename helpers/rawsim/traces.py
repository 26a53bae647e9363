"""What trace() keeps of a launch."""

from dataclasses import dataclass

import numpy as np

from rawsim.errors import Dim3

ACCESS = np.dtype(
    [
        ("block", np.int64),
        ("thread", np.int32),
        ("array", np.int32),
        ("element", np.int64),
        ("line", np.int32),
        ("read", np.bool_),
        ("write", np.bool_),
    ]
)


@dataclass(frozen=True)
class Array:
    """An array under the name that the kernel gives it. `space` is "global" or "shared".

    `argument` is its place among the launch's arguments, if it is one of them.
    """

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype
    space: str
    argument: int | None = None


@dataclass(frozen=True, eq=False)
class TracedLaunch:
    """One launch, with its accesses to global and shared memory in the order in which they ran.

    `arrays` has the array arguments in the kernel's order, then its shared and __device__ variables.
    `accesses` has the dtype ACCESS. There `block` and `thread` count in reading order (x fastest), `array` is an
    index into `arrays`, and `element` is a flat index, which lies outside the array if the access did. An atomic both
    reads and writes. A wide access, such as a float4, has a row for each element. `complete` is False if the launch
    made more accesses than are kept.
    """

    kernel: str
    source: str
    grid: Dim3
    block: Dim3
    arrays: tuple[Array, ...]
    scalars: dict[str, int | float]
    accesses: np.ndarray
    complete: bool = True


def unravel(number: int, extent: Dim3) -> Dim3:
    """Return the (x, y, z) of a block or thread, from its place in reading order."""
    rest, x = divmod(int(number), extent[0])
    z, y = divmod(rest, extent[1])
    return x, y, z
