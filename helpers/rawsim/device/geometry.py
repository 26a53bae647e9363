"""The grid, the block and the shared memory of a launch, held to a GPU's limits and to the simulator's."""

import math
import operator
from functools import lru_cache
from typing import Any

from rawsim.errors import Dim3, KernelError

MAX_BLOCK, MAX_GRID = (1024, 1024, 64), (2**31 - 1, 65535, 65535)
MAX_SIMULATED_BLOCKS, MAX_SIMULATED_THREADS = 1 << 26, 1 << 32
DEFAULT_SHARED, MAX_SHARED = 48 << 10, 227 << 10
MAX_CONSTANT = 64 << 10


def dimensions(grid: Any, block: Any) -> tuple[Dim3, Dim3]:
    """Return the grid and the block as (x, y, z). Raise KernelError if a GPU or the simulator would refuse them."""
    if type(grid) is type(block) is tuple:
        if len(grid) == len(block) == 1:  # the commonest launch, and far from any limit
            (blocks,), (threads,) = grid, block
            if type(blocks) is type(threads) is int and 0 < blocks <= 65535 and 0 < threads <= 1024:
                return (blocks, 1, 1), (threads, 1, 1)
        try:
            # The cache would take (2.0,) for (2,), so only whole numbers go through it.
            if type(sum(grid + block)) is int:
                return _cached(grid, block)
        except TypeError:
            pass
    return _dimensions(grid, block)


def _dimensions(grid: Any, block: Any) -> tuple[Dim3, Dim3]:
    """Validate the grid and the block against a GPU's and the simulator's limits. Return each as (x, y, z)."""
    blocks, threads = _padded("grid", grid), _padded("block", block)
    if math.prod(threads) > MAX_BLOCK[0]:
        swapped = " The grid comes first, and the block second." if math.prod(blocks) <= MAX_BLOCK[0] else ""
        raise KernelError(
            "launch",
            f"Bad launch: the block {block} has {math.prod(threads):,} threads, and a GPU allows {MAX_BLOCK[0]:,}.\n"
            f"Use smaller blocks, and more of them.{swapped}",
        )
    for name, sizes, limits in (("block", threads, MAX_BLOCK), ("grid", blocks, MAX_GRID)):
        for axis, size, limit in zip("xyz", sizes, limits, strict=True):
            if size > limit:
                raise KernelError(
                    "launch", f"Bad launch: the {name} is {size:,} long in {axis}, and a GPU allows {limit:,}."
                )
    if math.prod(blocks) > MAX_SIMULATED_BLOCKS or math.prod(blocks + threads) > MAX_SIMULATED_THREADS:
        raise KernelError(
            "launch",
            f"This launch is too large to simulate: {math.prod(blocks):,} blocks, {math.prod(blocks + threads):,} "
            f"threads.\nThe limits are {MAX_SIMULATED_BLOCKS:,} blocks and {MAX_SIMULATED_THREADS:,} threads. "
            "The grid counts blocks, not threads.",
        )
    return blocks, threads


_cached = lru_cache(maxsize=4096)(_dimensions)


def _padded(name: str, sizes: Any) -> Dim3:
    """Return a tuple of one to three sizes as (x, y, z). Raise KernelError for anything else."""
    if not isinstance(sizes, tuple):
        fixed = tuple(sizes) if isinstance(sizes, list) else (sizes,)
        raise KernelError("launch", f"Bad launch: the {name} must be a tuple. Write {fixed} in place of {sizes!r}.")
    if not 1 <= len(sizes) <= 3:
        raise KernelError(
            "launch", f"Bad launch: the {name} needs one, two or three sizes, and {sizes} has {len(sizes)}."
        )
    x, y, z = (*(_size(name, size) for size in sizes), 1, 1)[:3]
    return x, y, z


def _size(name: str, size: Any) -> int:
    """Return one size as an int. CuPy takes max(1, size), so anything up to 1 is 1."""
    if isinstance(size, float):
        if size <= 1:
            return 1
        raise KernelError(
            "launch",
            f"Bad launch: the {name} needs whole numbers, and {size} is a float.\n"
            "In Python / always gives a float. To divide and round up, write (count + size - 1) // size.",
        )
    try:
        return max(1, operator.index(size))
    except TypeError:
        kind = f"{type(size).__module__}.{type(size).__name__}".removeprefix("builtins.")
        raise KernelError("launch", f"Bad launch: the {name} needs whole numbers, not a {kind}. Use int().") from None


def shared_bytes(shared_mem: Any, static: int, allowed: int | None) -> int:
    """Return `shared_mem` as an int, or raise KernelError if a block cannot have that much.

    `allowed` is the kernel's max_dynamic_shared_size_bytes, if that has been set.
    """
    try:
        size = operator.index(shared_mem)
    except TypeError:
        size = -1
    if size < 0:
        raise KernelError("launch", f"Bad launch: shared_mem is a whole number of bytes, not {shared_mem!r}.")
    limit = DEFAULT_SHARED - static if allowed is None else min(allowed, MAX_SHARED - static)
    if size > limit:
        raise KernelError(
            "launch",
            f"Bad launch: shared_mem is {size:,} bytes, and this kernel may have {limit:,}.\n"
            f"A block gets {DEFAULT_SHARED >> 10} KiB of shared memory in all, unless the kernel's "
            "max_dynamic_shared_size_bytes is raised.",
        )
    return size
