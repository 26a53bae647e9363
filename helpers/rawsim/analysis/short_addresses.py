"""Optimised PTX keeps an address in shared memory in 32 bits, and a device address needs 64.

So a shared address is *short* while it is worked on: its region's number on top, and below that an offset which starts
from the middle of its range, as in layout.py. `narrow` makes one, and `widen` turns it back before each use.
"""

from rawsim.analysis.regions import Region
from rawsim.analysis.sites import ACCESSES
from rawsim.ptx.syntax import Address, Instruction, Reg

OFFSET_BITS = 20


def shorten_shared_addresses(code: list[Instruction], regions: list[Region]) -> list[Instruction]:
    """Return optimised PTX with conversions between its 32-bit shared addresses and our 64-bit device addresses.

    A `narrow` goes where such an address is made, and a `widen` where it is used.
    """
    result = []
    for step in code:
        first = step.ins[0] if step.ins else None
        variable = isinstance(first, Address) and regions[first.region].space == "shared"
        if step.op == "mov" and variable:
            result.append(step._replace(op="narrow"))
        elif step.op == "cvta" and "shared" in step.mods and not variable:
            result.append(step._replace(op="narrow" if "to" in step.mods else "widen"))
        elif step.op in ACCESSES and "shared" in step.mods and not variable:
            wide = Reg("wide", 64)
            result.append(Instruction("widen", ("u64",), (wide,), step.ins[:1], lines=step.lines))
            result.append(step._replace(ins=(wide, *step.ins[1:])))
        else:
            result.append(step)
    return result
