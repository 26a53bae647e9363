"""Put the misuse of a warp function into words."""

import ctypes

from rawsim import layout
from rawsim.analysis.flow import is_block_barrier
from rawsim.analysis.sites import Site
from rawsim.errors import KernelError, ThreadLocation
from rawsim.ptx.syntax import Instruction
from rawsim.reports.paths import Paths
from rawsim.reports.recorded_fault import RecordedFault
from rawsim.wording import capitalised, plural, position

_SHUFFLES = {"idx": "__shfl_sync", "up": "__shfl_up_sync", "down": "__shfl_down_sync", "bfly": "__shfl_xor_sync"}
_RULE = "Every lane in the mask must make each call, with the same mask, unless it has returned."


def _function(fault: RecordedFault, step: Instruction) -> str:
    """Return the CUDA name of a warp instruction, such as "__shfl_sync()", or "the call" if the source lacks it."""
    mode = next((mod for mod in step.mods if mod != "sync"), "")
    names = {"shfl": _SHUFFLES.get(mode, ""), "vote": f"__{mode}_sync", "match": f"__match_{mode}_sync"}
    names["redux"] = f"__reduce_{mode}_sync"
    name = names.get(step.op, "__syncthreads" if is_block_barrier(step) else "__syncwarp")
    return f"{name}()" if name in fault.launch.source else "the call"


def _other_lane(fault: RecordedFault) -> tuple[Site, ThreadLocation, int]:
    """Return the instruction, location and mask of the other lane in a fault of a shuffle, vote or __syncwarp()."""
    mask, rest = divmod(fault.record.other, 1 << 32)
    site = fault.launch.program.sites[rest >> 16]
    return site, fault.seen(site, rest % (1 << 16)), mask


def _left_loop(fault: RecordedFault, other: Site) -> str:
    """Return a hint if one lane's warp function is inside a loop that the other lane has left, or else ""."""
    paths = Paths(fault.launch.program.flow)
    for inside, after in ((fault.site.step, other.step), (other.step, fault.site.step)):
        if paths.loops_around(inside) - paths.loops_around(after) and paths.leads_in_one_round(inside, after):
            return (
                f"One lane is past the loop around {fault.line(inside.line)} while the other is still in it: it "
                "skipped the call under a condition, or made fewer rounds. Let all the lanes of the mask make the call "
                "in every round, even those with no work left, and decide afterwards which use the result."
            )
    return ""


def bad_mask(fault: RecordedFault) -> KernelError:
    """Return the error for a warp function whose callers are not the lanes of its mask."""
    launch, me, mask = fault.launch, fault.seen(), f"{fault.record.pointer:#010x}"
    site, other, other_mask = _other_lane(fault)
    them, hint = f"thread {position(other.thread, launch.block)}", _left_loop(fault, site)
    mine = f"{launch.who(me)} waited in {_function(fault, fault.site.step)} on {fault.line(me.line)}"
    theirs = f"{_function(fault, site.step)} on {fault.line(other.line)}"
    if me.thread == other.thread:
        story = (
            f"The mask {mask} leaves out lane {fault.record.thread % layout.WARP}, yet {launch.who(me)} made the call."
        )
    elif is_block_barrier(site.step):
        story = f"{capitalised(mine)}. Its mask {mask} names {them}, which waited in {theirs} instead."
    elif (site.step.op, site.step.mods) == (fault.site.step.op, fault.site.step.mods):
        story = f"{capitalised(mine)}. Its mask {mask} names {them}, which came to {theirs} with the mask "
        story += f"{other_mask:#010x}."
    else:
        story = f"{capitalised(mine)}. Its mask {mask} names {them}, which waited in {theirs}, a different function."
    return fault.error(
        "barrier",
        f"Divergent warp: the lanes of {fault.kernel} that came to this call are not those in its mask.",
        story,
        hint,
        f"{_RULE} On a GPU this can hang, or give wrong numbers.",
        locations=(me, other),
        other=site,
    )


def skipped_call(fault: RecordedFault) -> KernelError:
    """Return the error for a warp function that some lanes of its mask went past."""
    launch, me = fault.launch, fault.seen()
    site, other, _ = _other_lane(fault)
    them = f"thread {position(other.thread, launch.block)}"
    if site is fault.site:
        where = "came to it in another round of the loop"
    else:
        where = f"went past it, and came to the later one on {fault.line(other.line)}"
    story = (
        f"{capitalised(launch.who(me))} waited in {_function(fault, fault.site.step)} on {fault.line(me.line)}. "
        f"Its mask {fault.record.pointer:#010x} names {them}, which {where}."
    )
    return fault.error(
        "barrier",
        f"Divergent warp: some lanes of {fault.kernel} skipped a call that others in their mask made.",
        story,
        _left_loop(fault, site) or "Make the call in every lane, and decide afterwards which lanes use the result.",
        f"{_RULE} On a GPU this can hang, or give a lane a value that was meant for another call.",
        locations=(me, other),
        other=site,
    )


def bad_width(fault: RecordedFault) -> KernelError:
    """Return the error for a shuffle whose width is not a power of two up to 32."""
    width = ctypes.c_int64(fault.record.pointer).value
    return fault.error(
        "barrier",
        f"Bad width: a shuffle in {fault.kernel} was given the width {width}.",
        f"First seen in {fault.launch.who(fault.seen())}.{fault.others}",
        "The width must be 1, 2, 4, 8, 16 or 32. With any other, CUDA leaves the result undefined.",
    )


def absent_lane(fault: RecordedFault) -> KernelError:
    """Return the error for a shuffle that read from a lane which took no part."""
    lane, mask = divmod(fault.record.pointer, 1 << 32)
    if fault.record.thread - fault.record.thread % layout.WARP + lane >= fault.launch.setup.threads:
        why = f"does not exist: the block has {plural(fault.launch.setup.threads, 'thread')}"
    else:
        why = "had returned, or gone another way" if mask >> lane & 1 else f"is not in the mask {mask:#010x}"
    who = capitalised(fault.launch.who(fault.seen()))
    return fault.error(
        "barrier",
        f"Absent lane: a shuffle in {fault.kernel} read from a lane that took no part, and the result depends on it.",
        f"{who} read from lane {lane}, which {why}.{fault.others}",
        "CUDA leaves that value undefined. Use it only if its lane took part, or let all 32 lanes make the call, "
        "the spare ones with a value that changes nothing, such as 0 in a sum.",
    )
