"""Release a block's threads from a barrier."""

from collections.abc import Iterator
from contextlib import contextmanager

from rawsim.checkers.barriers import check_arrivals
from rawsim.checkers.happens_before import meet_in_block
from rawsim.codegen.scheduler.groups import park
from rawsim.ir import Code, Fields
from rawsim.layout import TICK, WARP, routine, setup, state, thread_at, warp_at


@contextmanager
def _each_live_warp(code: Code) -> Iterator[Fields]:
    """Emit a loop over the block's warps that have unfinished lanes, and yield each one's record."""
    with code.count(0, (setup(code).threads + (WARP - 1)) // WARP) as index:
        warp = warp_at(code, index)
        with code.when(warp.alive.ne(0)):
            yield warp


@routine
def release_block(code: Code) -> None:
    """Emit the routine that checks a block's threads at a barrier, and releases them once all have arrived.

    It returns 0 when all have finished, and 1 if the warps must run again.
    """
    now = state(code)
    leader, site, position = code.variable(-1), code.variable(0), code.variable(0)
    polling, uneven = code.variable(0), code.variable(now.departed)
    with _each_live_warp(code) as warp:
        with code.when(leader.get().eq(-1)):
            leader.set(warp.first + warp.alive.lowest_bit())
            site.set(warp.site)
            position.set(warp.position)
        polling.set(polling.get() | warp.resting)
        uneven.set(
            uneven.get() | warp.resume.eq(0).resize(64) | warp.site ^ site.get() | warp.position ^ position.get()
        )
    with code.when(leader.get().eq(-1)):
        code.give(0)
    with code.when(uneven.get().ne(0), likely=False):
        with _each_live_warp(code) as warp, code.when(warp.resume.ne(0)):
            park(code, warp, warp.alive, warp.resume, warp.site, -1, warp.position)
            warp.resume = 0
        with code.when(polling.get().ne(0)):
            code.give(1)
        # An optimiser may join a store before an early return with one behind the barrier, as if it had gone round.
        with code.when(setup(code).for_counts.eq(0)):
            check_arrivals(code, thread_at(code, leader.get()))
        with _each_live_warp(code) as warp:
            warp.ready = warp.alive
        now.departed = 0
    now.votes, now.voters = now.next_votes, now.next_voters
    now.next_votes = now.next_voters = 0
    meet_in_block(code)
    now.now += TICK
    now.epoch_start = now.now
    code.give(1)
