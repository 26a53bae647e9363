"""Put a race into words."""

from rawsim import layout
from rawsim.analysis import signals
from rawsim.analysis.flow import BARRIERS, is_block_barrier, is_warp_operation
from rawsim.analysis.sites import Site
from rawsim.checkers.races import signals_table
from rawsim.errors import KernelError, ThreadLocation
from rawsim.ptx.syntax import Instruction
from rawsim.reports.paths import Paths
from rawsim.reports.recorded_fault import RecordedFault, verb_of
from rawsim.wording import capitalised, quote

_BARRIER_OR_ELEMENT = "Is a barrier missing or in the wrong place, or is one of these threads using the wrong element?"


def _earlier_access(fault: RecordedFault) -> tuple[Site, ThreadLocation]:
    """Return the site and the thread of the earlier of the two accesses, from its shadow entry."""
    entry = fault.record.other
    site = fault.launch.program.sites[entry % (1 << layout.THREAD_SHIFT) >> 1]
    return site, fault.seen(site, (entry >> layout.THREAD_SHIFT) % layout.MAX_THREADS, fault.launch.block_of(entry))


def race(fault: RecordedFault) -> KernelError:
    """Return the error for two accesses to one element that nothing puts in order."""
    launch, mine, paths = fault.launch, fault.seen(), Paths(fault.launch.program.flow)
    site, theirs = _earlier_access(fault)
    if (theirs.block, theirs.thread) == (mine.block, mine.thread):  # see checkers/second_readers.py
        return fault.error(
            "race",
            f"Race: one thread of {fault.kernel} read {fault.indexed} and another wrote it, and nothing says which "
            "goes first.",
            f"{capitalised(launch.who(mine))} {fault.verb} it on {fault.line(mine.line)}, and another thread of the "
            "same warp read it, with no barrier between the two.",
            fault.variables,
        )
    if site.writes and fault.site.writes:
        headline = f"Race: two threads of {fault.kernel} wrote {fault.indexed}, and nothing says which goes last."
    else:
        headline = (
            f"Race: one thread of {fault.kernel} read {fault.indexed} and another wrote it, and nothing says which "
            "goes first."
        )
    story = (
        f"{launch.who(theirs)} {verb_of(site)} it on {fault.line(theirs.line)}, and {launch.who(mine)} "
        f"{fault.verb} it on {fault.line(mine.line)}."
    )
    context = f"It was {fault.launched}.{fault.others}" if fault.launched else fault.others
    error = fault.error(
        "race",
        headline,
        capitalised(story),
        fault.variables,
        context.strip(),
        _advice(fault, paths, site, mine, theirs),
        locations=(mine, theirs),
        other=site,
    )
    # Of two lanes that run in step, blame the higher one's line, as of two threads in different warps. Across a warp
    # function, blame the later access.
    is_lower = mine.block == theirs.block and theirs.thread[::-1] > mine.thread[::-1] and not launch.program.yields
    if is_lower and not _has_warp_function_between(paths, site.step, fault.site.step):
        error.line = theirs.line
        error.args = error.kind, str(error), error.line
    return error


def _has_warp_function_between(paths: Paths, earlier: Instruction, later: Instruction) -> bool:
    """Return True if there are ways from one access to the other, and each passes a warp function."""
    return paths.leads(earlier, later) and not paths.leads(earlier, later, is_warp_operation)


def _advice(fault: RecordedFault, paths: Paths, other: Site, mine: ThreadLocation, theirs: ThreadLocation) -> str:
    """Return advice on which barrier, fence or atomic a race lacks. `other` is the earlier access's instruction."""
    program, same_block = fault.launch.program, mine.block == theirs.block
    if fault.site.atomic and other.atomic:
        return (
            "An atomic whose name ends in _block is atomic only among the threads of one block. For memory that "
            "several blocks use, leave that ending out."
        )
    flag = _flag_advice(fault, paths, other, same_block)
    if not same_block:
        return flag or (
            "Blocks run in any order, and __syncthreads() does not reach from one to another. Only the end of a "
            "launch does."
        )
    other_thread = (fault.record.other >> layout.THREAD_SHIFT) % layout.MAX_THREADS
    same_warp = other_thread // layout.WARP == fault.record.thread // layout.WARP
    if advice := _loop_advice(fault, paths, other, same_warp) or flag or _warp_advice(fault, paths, other, same_warp):
        return advice
    if other is fault.site:
        return (
            "Both write it in the same statement. Should each have an element of its own, or should a guard keep one "
            "of them out? If their values are meant to be combined, use an atomic."
        )
    if program.divergence.after or (fault.place and fault.place.region.space == "shared"):
        return _barrier_advice(fault, paths, other)
    return "A GPU runs threads in any order, so the result can change from run to run."


def _barrier_advice(fault: RecordedFault, paths: Paths, other: Site) -> str:
    """Return why the kernel's block barriers, if it has any, do not keep two racing accesses apart."""
    steps = (step for block in fault.launch.program.flow.blocks for step in block.code)
    barriers = [step for step in steps if is_block_barrier(step) and step.line]
    if not barriers or "__syncthreads" not in fault.launch.source:
        return "No __syncthreads() comes between the two, so on a GPU either can be first."
    loops = paths.loops_around(other.step) & paths.loops_around(fault.site.step)
    inside = [step for step in barriers if loops <= paths.loops_around(step)]
    lines = sorted({step.line for step in inside or barriers if step.line})
    which = f"The __syncthreads() on {' and on '.join(map(fault.line, lines))} {'is' if len(lines) == 1 else 'are'}"
    if not inside:
        return f"{which} outside the loop that both are in, so on a GPU either can be first. {_BARRIER_OR_ELEMENT}"
    ways = (other.step, fault.site.step), (fault.site.step, other.step)
    if loops and all(paths.leads(start, end, is_block_barrier) for start, end in ways):
        return f"{which} in a branch that a round of the loop can skip. Then nothing keeps the two apart."
    return f"{which} not between the two, so on a GPU either can be first. {_BARRIER_OR_ELEMENT}"


def _is_syncwarp(step: Instruction) -> bool:
    """Return True if the instruction is a __syncwarp()."""
    return step.op in BARRIERS and is_warp_operation(step)


def _is_wide_sync(fault: RecordedFault, step: Instruction) -> bool:
    """Return True if an instruction belongs to the sync() of a cooperative group of several warps.

    Our header builds that from atomics.
    """
    ops = {site.step.op for site in fault.launch.program.sites if site.step.lines == step.lines}
    return {"atom", "bar"} <= ops and "atomic" not in quote(fault.launch.source, step.line)


def _noun(site: Site) -> str:
    """Return "read", "write" or "update" for what a site does."""
    return "update" if site.reads and site.writes else "write" if site.writes else "read"


def _loop_advice(fault: RecordedFault, paths: Paths, other: Site, same_warp: bool) -> str:
    """Return advice for a race between iterations of a loop that needs a second barrier, or "" for any other race."""

    def parts(step: Instruction) -> bool:
        """Return True if the instruction is a barrier that could order the two racing threads."""
        return is_block_barrier(step) or (_is_syncwarp(step) and (same_warp or _is_wide_sync(fault, step)))

    for top, bottom in ((fault.site, other), (other, fault.site)):
        in_round = paths.leads_in_one_round(top.step, bottom.step)
        if in_round and not paths.leads(top.step, bottom.step, parts) and paths.leads(bottom.step, top.step, parts):
            barrier = paths.between(top.step, bottom.step, parts)
            assert barrier is not None
            name = "__syncthreads()" if is_block_barrier(barrier) else "__syncwarp()"
            if name.removesuffix("()") not in fault.launch.source:  # it is a group's
                name = "sync()"
            return (
                f"The {name} on {fault.line(barrier.line)} keeps the two apart within one round of the loop. But the "
                f"next round's {_noun(top)} can overtake this round's {_noun(bottom)}: a fast thread can go round "
                f"again before a slow one has done {fault.line(bottom.step.line)}. The loop needs a second {name}."
            )
    return ""


def _warp_advice(fault: RecordedFault, paths: Paths, other: Site, same_warp: bool) -> str:
    """Return advice on why a shuffle or __syncwarp() between two racing accesses did not order them, or ""."""

    def exchanges(step: Instruction) -> bool:
        """Return True if the instruction is a shuffle, a vote, a match or a reduction."""
        return is_warp_operation(step) and step.op not in ("activemask", *BARRIERS)

    for start, end in ((other.step, fault.site.step), (fault.site.step, other.step)):
        if same_warp and (step := paths.between(start, end, exchanges, lambda step: step.op in BARRIERS)):
            return (
                f"The call on {fault.line(step.line)} makes lanes wait for each other, but a shuffle, a vote or a "
                "reduction does not order their reads and writes of memory. A __syncwarp() does."
            )
        step = paths.between(start, end, _is_syncwarp, is_block_barrier)
        if step and paths.leads_in_one_round(start, step) and paths.leads_in_one_round(step, end):
            where = fault.line(step.line)
            if "__syncwarp" not in fault.launch.source or _is_wide_sync(fault, step):
                return f"The sync() on {where} orders only the threads of one group that come to it, and not these two."
            if same_warp:
                return (
                    f"The __syncwarp() on {where} orders only the lanes in its mask that come to it, and not these two."
                )
            return (
                f"The __syncwarp() on {where} orders only the lanes of one warp, and these two threads are in "
                "different warps. They need a __syncthreads()."
            )
    return ""


def _flag_advice(fault: RecordedFault, paths: Paths, other: Site, same_block: bool) -> str:
    """Return advice on why an atomic flag between two racing accesses did not order them, or "" if none is."""
    atomics = [site for site in fault.launch.program.sites if site.atomic]
    kinds = signals_table(fault.launch.program)
    waits = [site for site in atomics if kinds[site.number] & layout.ACQUIRES]
    waits = [site for site in waits if paths.leads_in_one_round(site.step, fault.site.step)]

    awaited = {site.origin for site in waits if site.origin and not _is_wide_sync(fault, site.step)}
    writers = [(site.step, site.origin) for site in atomics if site.writes and site.origin]
    raising = [step for step, origin in writers if any(signals.may_overlap(origin, each) for each in awaited)]
    flag = next((step for step in raising if paths.leads_in_one_round(other.step, step)), None)
    if flag is None:
        return ""
    opening = f"If {fault.line(flag.line)} is meant to tell other threads that this {_noun(other)} is done,"
    fence = paths.between(other.step, flag, signals.releases)
    if fence is None and not signals.releases(flag):
        return (
            f"{opening} it needs a __threadfence() before it, and after the {_noun(other)}. Without one, they can see "
            "the two in either order."
        )
    wide = paths.between(other.step, flag, lambda step: signals.releases(step) and not signals.has_block_scope(step))
    if fence and not wide and not same_block:
        return f"{opening} the fence on {fault.line(fence.line)} is not enough: other blocks need a __threadfence()."
    reader = "The other thread must first see that signal in the same element, or meet at a barrier with one that has."
    if fault.launch.setup.threads == 1:
        return f"{opening} this thread must fence and signal, and the other must first see that signal."
    if paths.leads(other.step, flag, is_block_barrier):
        return (
            f"{opening} mind that a fence waits for no other thread. When one thread signals for the rest, a "
            "__syncthreads() must come first. " + reader
        )
    return (
        f"{opening} a __threadfence() must lie between the two: in the thread that made the {_noun(other)}, or after "
        "the barrier in the one that signals. " + reader
    )


def too_many_fences(fault: RecordedFault) -> str:
    """Return the note on a launch whose fences were too many to follow."""
    return (
        f"Note: checks were reduced. {fault.kernel} has too many fences and atomics to follow, so races in the rest of "
        "that launch were not looked for."
    )
