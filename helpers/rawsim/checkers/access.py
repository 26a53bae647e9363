"""Hold an access to its bounds, and show it to the hooks. Optimised code calls this only for the unusual cases."""

import ctypes

from rawsim import layout
from rawsim.checkers.findings import report
from rawsim.checkers.hooks import CalledAccess
from rawsim.checkers.locate import locate
from rawsim.checkers.registry import CHECKERS
from rawsim.ir import Code, Value
from rawsim.layout import SPACES, UNKNOWN, WARP, Fault, Memory, Thread, View, routine, setup, state


@routine
def access(code: Code, known: Value, address: Value, site: Value, width: Value, how: Value, who: Value) -> None:
    """Emit the routine that gives one thread's access all checks: bounds, alignment, unwritten memory and races.

    It returns the host address to use, which for a bad access is that of some zeros. `known` is the region, or UNKNOWN.
    """
    now, run, thread = state(code), setup(code), Thread.at(who)
    found = code.variable(known)
    with code.when(known.eq(UNKNOWN)):
        found.set(locate(code, address))
    region = found.get()

    def refuse(condition: Value, fault: Fault) -> None:
        """Emit code that, if `condition` holds, reports `fault` and returns the address of some scratch zeros."""
        with code.when(condition, likely=False):
            report(code, fault, site, who, region, address, 0)
            with code.when(region.ne(UNKNOWN)):
                space = Memory.at(View.at(now.views, region).memory).space
                with code.when(space <= SPACES["shared"]):
                    for hooks in CHECKERS:
                        hooks.refused_access(code, thread, site, region, address)
            code.fill(code.address_of(layout.SCRATCH), 0, ctypes.sizeof(layout.SCRATCH))
            code.give(code.address_of(layout.SCRATCH))

    refuse(region.eq(UNKNOWN), Fault.OUTSIDE)
    view = View.at(now.views, region)
    memory, size = Memory.at(view.memory), view.size
    space, writes = memory.space, (how & layout.WRITES).ne(0)
    local = space.eq(SPACES["local"])
    depth = local.choose(address >> layout.DEPTH_SHIFT, 0)
    offset = address - memory.base - (depth << layout.DEPTH_SHIFT)
    inside = offset - view.start
    refuse((inside >= size) | (inside + width > size) | (depth > thread.depth + 1), Fault.OUTSIDE)
    refuse((address & (width - 1)).ne(0), Fault.MISALIGNED)
    refuse(writes & (space >= SPACES["const"]), Fault.READ_ONLY)
    refuse(local & writes & (how & layout.READS).ne(0), Fault.LOCAL_ATOMIC)
    place = code.variable(offset)
    with code.when(local):
        place.set(
            thread.frames + depth * run.frame_size + layout.local_place(offset, memory.unit, thread.number % WARP)
        )

    for hooks in CHECKERS:
        hooks.called_access(code, CalledAccess(thread, site, width, how, region, memory, address, offset, place.get()))
    code.give(memory.data + place.get())
