"""Keep each access's most wasteful request, for the profile to show."""

import ctypes

from rawsim.ir import Code, Value
from rawsim.layout import (
    UNKNOWN,
    WARP,
    Memory,
    View,
    state,
)
from rawsim.profiler.counter_tables import (
    ADDRESSES,
    EXAMPLE_SIZE,
    Access,
    Example,
    running_tables,
)
from rawsim.profiler.reuse import region_of


def rank_of(waste: Value, lanes: Value, shared: bool) -> Value:
    """Emit code for how good an example of waste a request is."""
    # The ragged end of a loop often has one sector to spare, which must not put it before a full warp.
    spare = waste.ne(0).resize(64)
    return ((waste if shared else waste - spare) * (2 * WARP) + lanes.intrinsic("ctpop")) * 2 + spare


def offer_example(
    code: Code, number: Value, addresses: Value, lanes: Value, warp: Value, waste: Value, shared: bool
) -> None:
    """Emit code that saves this request as the example for instruction `number`, if it is the most wasteful yet."""
    now, example = state(code), Example.at(running_tables(code).examples + number * EXAMPLE_SIZE)
    rank = rank_of(waste, lanes, shared)
    with code.when(rank > example.rank, likely=False):
        first = code.load(addresses + lanes.lowest_bit() * 8)
        region = region_of(code, Access.at(running_tables(code).accesses, number).region, first)
        with code.when(region.ne(UNKNOWN)):
            view = View.at(now.views, region)
            example.rank, example.lanes, example.shared, example.region = rank, lanes, int(shared), region
            example.start, example.block, example.warp = Memory.at(view.memory).base + view.start, now.block, warp
            code.copy(example.address + ctypes.sizeof(Example), addresses, ADDRESSES)
