"""Release the lanes of a warp from a shuffle, a vote or __syncwarp, once all those in its mask have come."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from rawsim.analysis.flow import BARRIERS
from rawsim.checkers.findings import report
from rawsim.checkers.happens_before import meet_in_warp, order_lanes
from rawsim.checkers.warp_calls import check_calls, describe
from rawsim.ir import Code, Fields, Value
from rawsim.layout import (
    AT_WARP_OPERATION,
    FINISHED,
    UNKNOWN,
    WARP,
    Fault,
    Thread,
    routine,
    setup,
    state,
    thread_at,
)
from rawsim.ptx.syntax import Instruction

_ACTIVE_MASK, _SYNC = 0, 1


def function_of(step: Instruction) -> int:
    """Return a number that is equal for the warp operations that can meet: those with the same qualifiers."""
    if step.op == "activemask":
        return _ACTIVE_MASK
    return _SYNC if step.op in BARRIERS else 1 + _SYNC + zlib.crc32(".".join((step.op, *step.mods)).encode())


@contextmanager
def each_lane(code: Code, first: Value, lanes: Value) -> Iterator[tuple[Value, Fields]]:
    with code.each_bit(lanes) as lane:
        yield lane, thread_at(code, first + lane)


def _bit(lane: Value, condition: Value) -> Value:
    return condition.resize(64) << lane


def _lanes_from(code: Code, first: Value) -> Value:
    """Return the mask of the lanes that exist in the warp which starts at thread `first`."""
    return (code.value(1) << (setup(code).threads - first).intrinsic("umin", code.value(WARP))) - 1


@routine
def release_lanes(code: Code, first: Value) -> None:
    """The lanes from thread `first` on have each had a turn. Returns 1 if some were released and need another."""
    waiting, alive, running = code.variable(0), code.variable(0), code.variable(0)
    with each_lane(code, first, _lanes_from(code, first)) as (lane, thread):
        waiting.add(_bit(lane, thread.wake.eq(AT_WARP_OPERATION)))
        alive.add(_bit(lane, thread.wake.ne(FINISHED)))
        running.add(_bit(lane, thread.wake <= state(code).epoch))
    released = code.variable(0)
    with each_lane(code, first, waiting.get()) as (lane, thread), code.when(thread.wake.eq(AT_WARP_OPERATION)):
        # __activemask() has no mask: it takes the lanes that are making the same call.
        alike, here, by_place = code.variable(0), code.variable(0), thread.operation.eq(_ACTIVE_MASK)
        with each_lane(code, first, waiting.get() & ~released.get()) as (other_lane, other):
            alike.add(_bit(other_lane, other.operation.eq(thread.operation) & other.mask.eq(thread.mask)))
            here.add(_bit(other_lane, other.resume.eq(thread.resume) & other.call.eq(thread.call)))
        come = by_place.choose(here.get(), alike.get())
        wanted = by_place.choose(come, thread.mask & alive.get())
        with code.when((wanted >> lane & 1).eq(0)):
            report(code, Fault.BAD_MASK, thread.resume, thread, UNKNOWN, thread.mask, describe(thread))
            release(code, first, code.value(1) << lane)
            released.add(code.value(1) << lane)
        with code.when((wanted >> lane & 1).ne(0) & (wanted & ~come).eq(0)):
            release(code, first, wanted)
            released.add(wanted)
    # A lane in this one's mask may have made the same call with another mask, which let it go on.
    with each_lane(code, first, waiting.get() & ~released.get()) as (_, thread):
        gone_on = thread.call.ne(0).choose(thread.mask & released.get(), 0)
        with each_lane(code, first, gone_on) as (_, other):
            same_call = other.call.eq(thread.call) & other.resume.eq(thread.resume)
            with code.when(same_call & other.mask.ne(thread.mask)):
                report(code, Fault.BAD_MASK, thread.resume, thread, UNKNOWN, thread.mask, describe(other))
    with code.when(released.get().eq(0) & running.get().eq(0) & waiting.get().ne(0)):
        stuck = thread_at(code, first + waiting.get().lowest_bit())
        absent = code.variable(0)
        with each_lane(code, first, stuck.mask & alive.get()) as (lane, other):
            same = other.wake.eq(AT_WARP_OPERATION) & other.operation.eq(stuck.operation) & other.mask.eq(stuck.mask)
            absent.add(_bit(lane, ~same))
        other = thread_at(code, first + absent.get().lowest_bit() % WARP)
        report(code, Fault.BAD_MASK, stuck.resume, stuck, UNKNOWN, stuck.mask, describe(other))
        with each_lane(code, first, waiting.get()) as (_, thread):
            thread.call = 0  # that they are in different calls has now been said
        release(code, first, waiting.get())
        code.give(1)
    code.give(released.get().ne(0).resize(64))


@routine
def release(code: Code, first: Value, group: Value) -> None:
    now, ballot, unusual = state(code), code.variable(0), code.variable(0)
    leader = thread_at(code, first + group.lowest_bit())
    with each_lane(code, first, group) as (lane, thread):
        ballot.add((thread.value & 1) << lane)
        unusual.set(unusual.get() | thread.call ^ leader.call | thread.ahead_call)
    with each_lane(code, first, group) as (lane, thread):
        thread.shown, thread.group, thread.ballot, thread.wake = thread.value, group, ballot.get(), now.epoch
    with code.when(unusual.get().ne(0) & (leader.operation > _SYNC), likely=False):
        check_calls(code, first, group)
    with code.when(leader.operation.eq(_ACTIVE_MASK) | setup(code).checking.eq(0)):
        code.give()
    lanes = _lanes_from(code, first)
    members = group | leader.mask & lanes  # with those that have returned, as at a barrier
    meet_in_warp(code, first, members)
    with code.when(leader.operation.eq(_SYNC)):  # a shuffle or a vote orders no memory
        order_lanes(code, first, members, members.eq(lanes).resize(64))


@routine
def matching_lanes(code: Code, who: Value) -> None:
    """The lanes of a thread's group that showed the same value as it did."""
    me, matches = Thread.at(who), code.variable(0)
    with each_lane(code, me.number & -WARP, me.group) as (lane, thread):
        matches.add(_bit(lane, thread.shown.eq(me.shown)))
    code.give(matches.get())
