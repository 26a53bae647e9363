"""Count what a warp asks of local and of constant memory. Both cost more, the more its lanes' addresses differ.

Constant memory serves one address at a time. Local memory puts the 32 lanes' copies of a word side by side, so each
index that some lane uses is a cache line of its own:

    lanes 0 to 7 use r[0], and lanes 8 to 31 use r[5]       two lines, with one sector and three
"""

from rawsim.checkers.hooks import Request
from rawsim.ir import I64, Code, Fields, Value, vector_of
from rawsim.layout import WARP, counting_routine
from rawsim.profiler.cache_lines import sector_bits
from rawsim.profiler.counter_tables import CONSTANT, AccessCounts, running_tables
from rawsim.profiler.global_requests import count_l1_cycles


def count(request: Request, space: int, number: int, counts: Fields, lanes: Value) -> None:
    """Emit code that counts the execution of access `number` by `lanes`, into its `counts`."""
    code, done = lanes.code, lanes.code.label()
    if spacing := request.spacing():
        with code.when((spacing.across | spacing.down).eq(0), likely=True):
            _add(counts, code.value(space), code.value(1), _sectors(lanes))
            code.jump(done)
    count_addresses(code, space, number, request.addresses(), lanes)
    code.place(done)


@counting_routine
def count_addresses(code: Code, space: Value, number: Value, addresses: Value, lanes: Value) -> None:
    """Emit the routine that counts a request by a look at each lane's address."""
    every = code.load(addresses, vector_of(WARP, I64))
    left, distinct, sectors, again = code.variable(lanes), code.variable(0), code.variable(0), code.label()
    code.place(again)
    alike = every.eq(code.load(addresses + left.get().lowest_bit() * 8).splat(WARP)).mask().resize(64) & lanes
    distinct.add(1)
    sectors.add(_sectors(alike))
    left.set(left.get() & ~alike)
    code.jump_if(left.get().ne(0), again)
    _add(AccessCounts.at(running_tables(code).access_counts, number), space, distinct.get(), sectors.get())


def _sectors(lanes: Value) -> Value:
    """Emit code for the number of sectors that hold these lanes' copies of one local word."""
    return sector_bits(lanes).intrinsic("ctpop").resize(64)


def _add(counts: Fields, space: Value, distinct: Value, sectors: Value) -> None:
    """Emit code that adds a request for `distinct` addresses to an access's counts."""
    code = space.code
    with code.when(space.eq(CONSTANT)):
        counts.constant_requests += 1
        counts.constant_passes += distinct
    with code.when(space.ne(CONSTANT)):
        counts.local_requests += 1
        counts.local_lines += distinct
        counts.local_sectors += sectors
        count_l1_cycles(counts, distinct, code.value(1))
