"""Work out how ptxas compiles each atomic. The rules were read from its SASS, and a test reads it again.

ptxas merges some of a warp's atomics into one update, if it can prove that all lanes use one address: `best` or
`sums + blockIdx.x`, but not `sums + threadIdx.x / 32`. uniformity.py imitates that proof. It differs for an address
that comes from a math function, a float division or a local array, and in some loops that only part of a warp enters.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

from rawsim.analysis.program import Program
from rawsim.analysis.rewrite import final_uses, is_copy, users, written_once
from rawsim.ir import Fields, Value
from rawsim.layout import ALL_LANES
from rawsim.profiler.uniformity import uniform_operands
from rawsim.ptx.syntax import BITS, Instruction, Operand

_REDUCIBLE = {"add", "min", "max", "and", "or", "xor"}
_VOTE, _ADD = Instruction("vote"), Instruction("add", ("s32",))
_ELECT = (_VOTE, _ADD, _ADD)  # choose the lane that makes the update
_SHUFFLE = (Instruction("shfl"), _ADD)


class Merge(IntEnum):
    """Which of a warp's lanes share one update."""

    NONE = 0
    FULL_WARP = 1  # all of them, but only if all 32 are there
    ANY_LANES = 2  # all that are there
    SAME_ADDRESS = 3  # those whose addresses turn out to be equal


@dataclass(frozen=True)
class Atomic:
    """`waits` says whether the result is used. `extra` stands for the instructions that merge the lanes' values.

    `spins` is true of a loop of a load and a compare-and-swap, which stands in for an atomic that the GPU lacks.
    """

    waits: bool
    merge: Merge = Merge.NONE
    extra: tuple[Instruction, ...] = ()
    spins: bool = False


@lru_cache(maxsize=32)
def compiled_atomics(program: Program, architecture: int) -> dict[int, Atomic]:
    """Return how ptxas would compile each atomic of an optimised kernel, such as merging lanes, by its id()."""
    sites = [site for site in program.sites if site.step.op in ("atom", "red")]
    if not sites or not program.for_counts:
        return {}
    code = [step for block in program.flow.blocks for step in block.code]
    uses, made, uniform = users(code), written_once(code), uniform_operands(program, architecture)
    found = {}
    for site in sites:
        step, value = site.step, site.step.ins[1]
        if value in made and is_copy(made[value]):
            value = made[value].ins[0]
        spaces = {program.regions[number].space for number in site.origin.regions} if site.origin else set()
        shared, waits = "shared" in step.mods or spaces == {"shared"}, bool(final_uses(step, uses))
        same_address, same_value = uniform[id(step)][:2]
        found[id(step)] = _compile(step, value, shared, waits, same_address, same_value, architecture)
    return found


def _compile(
    step: Instruction,
    value: Operand,
    shared: bool,
    waits: bool,
    same_address: bool,
    same_value: bool,
    architecture: int,
) -> Atomic:
    """Return how ptxas compiles one atomic, given what its lanes are known to share."""
    floating, narrow = step.type[0] == "f", BITS[step.type] == 32
    spins = shared and (floating or not narrow) and not {"cas", "exch"} & set(step.mods)
    adds = "add" in step.mods
    if "inc" in step.mods and value in (-1, 0xFFFFFFFF):  # it never wraps early, so it adds 1
        adds, value = True, 1
    if floating:
        return Atomic(waits, spins=spins)
    if shared and adds and narrow and value == 1 and not waits and architecture >= 80:
        return Atomic(waits, Merge.SAME_ADDRESS)
    if same_address and adds and same_value:  # the value times the number of lanes
        return Atomic(waits, Merge.ANY_LANES, (*_ELECT, _ADD, *(_SHUFFLE if waits else ())), spins)
    if same_address and narrow and adds and waits:  # a running sum across the warp
        return Atomic(waits, Merge.FULL_WARP, (*_ELECT, *_SHUFFLE * 7))
    if same_address and narrow and not waits and _REDUCIBLE & set(step.mods):
        if architecture >= 80:
            return Atomic(waits, Merge.ANY_LANES, (*_ELECT, Instruction("redux")))
        return Atomic(waits, Merge.FULL_WARP, (*_ELECT, *(() if same_value else _SHUFFLE * 5)))
    return Atomic(waits, spins=spins)


def updating_lanes(access: Fields, lanes: Value) -> Value:
    """Emit code for the mask of the lanes that perform an atomic: just the first, if ptxas merges their updates."""
    merged = access.merge.eq(Merge.ANY_LANES) | (access.merge.eq(Merge.FULL_WARP) & lanes.eq(ALL_LANES))
    return merged.choose(lanes & lanes.code.value(0) - lanes, lanes)
