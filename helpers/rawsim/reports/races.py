"""Put a race into words."""

from rawsim import layout
from rawsim.analysis import signals
from rawsim.analysis.flow import BARRIERS, is_block_barrier, is_warp_operation
from rawsim.analysis.sites import Site
from rawsim.checkers.races import signals_table
from rawsim.errors import KernelError, Sighting
from rawsim.ptx.syntax import Instruction
from rawsim.reports.paths import Paths
from rawsim.reports.recorded_fault import Case, verb_of
from rawsim.wording import capitalised, quote


def _rival(case: Case) -> tuple[Site, Sighting]:
    """The earlier of the two accesses, from its entry."""
    entry = case.record.other
    site = case.scene.program.sites[entry % (1 << layout.THREAD_SHIFT) >> 1]
    return site, case.seen(site, (entry >> layout.THREAD_SHIFT) % layout.MAX_THREADS, case.scene.block_of(entry))


def race(case: Case) -> KernelError:
    scene, mine, (site, theirs) = case.scene, case.seen(), _rival(case)
    if site.writes and case.site.writes:
        headline = f"Race: two threads of {case.kernel} wrote {case.indexed}, and nothing says which goes last."
    else:
        headline = (
            f"Race: one thread of {case.kernel} read {case.indexed} and another wrote it, and nothing says which goes "
            "first."
        )
    story = (
        f"{scene.who(theirs)} {verb_of(site)} it on {case.line(theirs.line)}, and {scene.who(mine)} {case.verb} it on "
        f"{case.line(mine.line)}."
    )
    context = f"It was {case.launched}.{case.others}" if case.launched else case.others
    return case.error(
        "race",
        headline,
        capitalised(story),
        case.variables,
        context.strip(),
        _advice(case, site, mine, theirs),
        sightings=(mine, theirs),
        other=site,
    )


def _advice(case: Case, other: Site, mine: Sighting, theirs: Sighting) -> str:
    """Say what was missing between the earlier access, at `other`, and the later one."""
    program, same_block = case.scene.program, mine.block == theirs.block
    paths = Paths(program.flow)
    if case.site.atomic and other.atomic:
        return (
            "An atomic whose name ends in _block is atomic only among the threads of one block. For memory that "
            "several blocks use, leave that ending out."
        )
    flag = _flag_advice(case, paths, other, same_block)
    if not same_block:
        return flag or (
            "Blocks run in any order, and __syncthreads() does not reach from one to another. Only the end of a "
            "launch does."
        )
    other_thread = (case.record.other >> layout.THREAD_SHIFT) % layout.MAX_THREADS
    same_warp = other_thread // layout.WARP == case.record.thread // layout.WARP
    if advice := _loop_advice(case, paths, other, same_warp) or flag or _warp_advice(case, paths, other, same_warp):
        return advice
    if other is case.site:
        return "Both write it in the same statement. Give each thread an element of its own, or use an atomic."
    if program.divergence.after or (case.place and case.place.region.space == "shared"):
        return "No __syncthreads() comes between the two, so on a GPU either can be first."
    return "A GPU runs threads in any order, so the result can change from run to run."


def _is_syncwarp(step: Instruction) -> bool:
    return step.op in BARRIERS and is_warp_operation(step)


def _is_wide_sync(case: Case, step: Instruction) -> bool:
    """Return True for a step of the sync() of a tile of several warps, which our header builds from atomics."""
    ops = {site.step.op for site in case.scene.program.sites if site.step.lines == step.lines}
    return {"atom", "bar"} <= ops and "atomic" not in quote(case.scene.source, step.line)


def _noun(site: Site) -> str:
    return "update" if site.reads and site.writes else "write" if site.writes else "read"


def _loop_advice(case: Case, paths: Paths, other: Site, same_warp: bool) -> str:
    """Explain a loop in which a barrier parts two accesses of one round, and none parts them from the next round's."""

    def parts(step: Instruction) -> bool:
        return is_block_barrier(step) or (_is_syncwarp(step) and (same_warp or _is_wide_sync(case, step)))

    for top, bottom in ((case.site, other), (other, case.site)):
        in_round = paths.leads_in_one_round(top.step, bottom.step)
        if in_round and not paths.leads(top.step, bottom.step, parts) and paths.leads(bottom.step, top.step, parts):
            barrier = paths.between(top.step, bottom.step, parts)
            assert barrier is not None
            name = "__syncthreads()" if is_block_barrier(barrier) else "__syncwarp()"
            if name.removesuffix("()") not in case.scene.source:  # it is a group's
                name = "sync()"
            return (
                f"The {name} on {case.line(barrier.line)} keeps the two apart within one round of the loop. But the "
                f"next round's {_noun(top)} can overtake this round's {_noun(bottom)}: a fast thread can go round "
                f"again before a slow one has done {case.line(bottom.step.line)}. The loop needs a second {name}."
            )
    return ""


def _warp_advice(case: Case, paths: Paths, other: Site, same_warp: bool) -> str:
    """Explain why a warp function between the two accesses did not order them."""

    def exchanges(step: Instruction) -> bool:
        return is_warp_operation(step) and step.op not in ("activemask", *BARRIERS)

    for start, end in ((other.step, case.site.step), (case.site.step, other.step)):
        if same_warp and (step := paths.between(start, end, exchanges, lambda step: step.op in BARRIERS)):
            return (
                f"The call on {case.line(step.line)} makes lanes wait for each other, but a shuffle, a vote or a "
                "reduction does not order their reads and writes of memory. A __syncwarp() does."
            )
        step = paths.between(start, end, _is_syncwarp, is_block_barrier)
        if step and paths.leads_in_one_round(start, step) and paths.leads_in_one_round(step, end):
            where = case.line(step.line)
            if "__syncwarp" not in case.scene.source or _is_wide_sync(case, step):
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


def _flag_advice(case: Case, paths: Paths, other: Site, same_block: bool) -> str:
    """Explain why an atomic after the earlier access, and one before the later, did not order the two."""
    atomics, kinds = [site for site in case.scene.program.sites if site.atomic], signals_table(case.scene.program)
    waits = [site for site in atomics if kinds[site.number] & layout.ACQUIRES]
    waits = [site for site in waits if paths.leads_in_one_round(site.step, case.site.step)]

    awaited = {site.origin for site in waits if site.origin and not _is_wide_sync(case, site.step)}
    writers = [(site.step, site.origin) for site in atomics if site.writes and site.origin]
    raising = [step for step, origin in writers if any(signals.may_overlap(origin, each) for each in awaited)]
    flag = next((step for step in raising if paths.leads_in_one_round(other.step, step)), None)
    if flag is None:
        return ""
    opening = f"If {case.line(flag.line)} is meant to tell other threads that this {_noun(other)} is done,"
    fence = paths.between(other.step, flag, signals.releases)
    if fence is None and not signals.releases(flag):
        return (
            f"{opening} it needs a __threadfence() before it, and after the {_noun(other)}. Without one, they can see "
            "the two in either order."
        )
    wide = paths.between(other.step, flag, lambda step: signals.releases(step) and not signals.has_block_scope(step))
    if fence and not wide and not same_block:
        return f"{opening} the fence on {case.line(fence.line)} is not enough: other blocks need a __threadfence()."
    reader = "The other thread must first see that signal in the same element, or meet at a barrier with one that has."
    if case.scene.setup.threads == 1:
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


def too_many_fences(case: Case) -> str:
    return (
        f"Note: checks were reduced. {case.kernel} has too many fences and atomics to follow, so races in the rest of "
        "that launch were not looked for."
    )
