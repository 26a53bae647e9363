"""Release the lanes of a warp from a shuffle, a vote or __syncwarp, once all those in its mask have come."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from rawsim import layout
from rawsim.checkers.findings import report
from rawsim.checkers.happens_before import meet_in_warp, order_lanes
from rawsim.checkers.warp_calls import check_calls, describe
from rawsim.ir import I32, I64, Code, Fields, Value, vector_of
from rawsim.layout import LANE_WORDS, UNKNOWN, WARP, Fault, Warp, routine, setup, thread_at
from rawsim.ptx.syntax import Instruction

FUNCTIONS = (
    "sync",
    *(f"shfl.{mode}" for mode in ("up", "down", "bfly", "idx")),
    *(f"vote.{mode}" for mode in ("ballot", "all", "any", "uni")),
    *(f"match.{mode}" for mode in ("any", "all")),
    *(f"redux.{mode}" for mode in ("add", "smin", "smax", "umin", "umax", "and", "or", "xor")),
)
_SYNC = FUNCTIONS.index("sync")
_ROW = vector_of(WARP, I64)


def operation_number(function: str, step: Instruction) -> int:
    """Return an id for a warp function and its modifiers, such that only calls with equal ids can be paired up.

    Its low byte is the function's index in FUNCTIONS.
    """
    qualifiers = 0 if function == "sync" else zlib.crc32(".".join(step.mods).encode())
    return FUNCTIONS.index(function) | qualifiers << 8


@contextmanager
def each_lane(code: Code, first: Value, lanes: Value) -> Iterator[tuple[Value, Fields]]:
    """Emit a loop over `lanes` of the warp that starts at thread `first`.

    Yield each lane's number and Thread record.
    """
    with code.each_bit(lanes) as lane:
        yield lane, thread_at(code, first + lane)


def _lanes_with(warp: Fields, name: str, value: Value) -> Value:
    """Emit code for the mask of a warp's lanes whose Thread field `name` equals `value`."""
    code = value.code
    return code.load(thread_at(code, warp.first).place(name), _ROW).eq(value).mask().resize(64)


def _in_same_function(warp: Fields, thread: Fields) -> Value:
    """Emit code for the mask of the lanes whose last warp function and mask argument are the same as `thread`'s."""
    return _lanes_with(warp, "operation", thread.operation) & _lanes_with(warp, "mask", thread.mask)


@routine
def meet(code: Code, address: Value, lanes: Value, site: Value, operation: Value, call: Value) -> None:
    """Emit the routine by which `lanes` arrive at a warp function, with their operands in layout.HANDED.

    If every live lane of their masks is among them, it computes their results and returns 1. Otherwise it returns 0,
    and they must wait.
    """
    warp, active = Warp.at(address), lanes.resize(32).unpacked()
    threads = thread_at(code, warp.first)
    for row, name in enumerate(("mask", "value", "source", "clamp")):
        code.store_where(threads.place(name), code.load(code.address_of(layout.HANDED, row * LANE_WORDS), _ROW), active)
    for name, value in (("site", site), ("operation", operation), ("call", call)):
        code.store_where(threads.place(name), value, active)
    with code.when(operation.eq(_SYNC)):  # it hands over no value, yet a vote that it wrongly meets would read one
        code.store_where(threads.place("value"), code.value(0), active)
    for releasing in (False, True):
        left, again = code.variable(lanes), code.label()
        code.place(again)
        with code.when(left.get().ne(0)):
            mask = thread_at(code, warp.first + left.get().lowest_bit()).mask
            group = _lanes_with(warp, "mask", mask) & lanes
            if releasing:
                release(code, warp, group)
            else:
                with code.when(group.ne(mask & warp.alive)):
                    code.give(0)
            left.set(left.get() & ~group)
            code.jump(again)
    code.give(1)


@routine
def release_lanes(code: Code, address: Value) -> None:
    """Emit the routine that completes each warp function whose lanes have all arrived, and makes them ready.

    If some can never meet, it reports a bad mask and releases them all. It is called when no lane is ready.
    """
    warp = Warp.at(address)
    first, waiting = warp.first, warp.waiting

    def let_go(group: Value) -> None:
        """Emit code that completes the warp function for the lanes `group`, and moves them from waiting to ready."""
        release(code, warp, group)
        warp.waiting &= ~group
        warp.ready |= group

    with each_lane(code, first, waiting) as (lane, thread), code.when((warp.waiting >> lane).resize(1)):
        come, wanted = _in_same_function(warp, thread) & warp.waiting, thread.mask & warp.alive
        with code.when((wanted >> lane & 1).eq(0)):
            report(code, Fault.BAD_MASK, thread.site, thread, UNKNOWN, thread.mask, describe(thread))
            let_go(code.value(1) << lane)
        with code.when((wanted >> lane & 1).ne(0) & (wanted & ~come).eq(0)):
            let_go(wanted)
    # A lane in this one's mask may have made the same call with another mask, which let it go on.
    with each_lane(code, first, warp.waiting) as (_, thread):
        gone_on = thread.call.ne(0).choose(thread.mask & warp.ready, 0)
        with each_lane(code, first, gone_on) as (_, other):
            same_call = other.call.eq(thread.call) & other.site.eq(thread.site)
            with code.when(same_call & other.mask.ne(thread.mask)):
                report(code, Fault.BAD_MASK, thread.site, thread, UNKNOWN, thread.mask, describe(other))
    with code.when((warp.ready | warp.resting).eq(0) & waiting.ne(0)):
        stuck = thread_at(code, first + waiting.lowest_bit())
        absent = stuck.mask & warp.alive & ~(_in_same_function(warp, stuck) & waiting)
        other = thread_at(code, first + absent.lowest_bit() % WARP)
        report(code, Fault.BAD_MASK, stuck.site, stuck, UNKNOWN, stuck.mask, describe(other))
        with each_lane(code, first, waiting) as (_, thread):
            thread.call = 0  # that they are in different calls has now been said
        let_go(waiting)


@routine
def release(code: Code, address: Value, group: Value) -> None:
    """Emit the routine that completes one warp function for the lanes `group`.

    It checks that they make the same call, computes their results, and orders their accesses if it is a __syncwarp().
    """
    warp = Warp.at(address)
    first, leader = warp.first, thread_at(code, warp.first + group.lowest_bit())
    code.store_where(thread_at(code, first).place("group"), group, group.resize(32).unpacked())
    unusual = group & ~_lanes_with(warp, "call", leader.call) | warp.unsettled
    with code.when(unusual.ne(0) & leader.operation.ne(_SYNC), likely=False):
        check_calls(code, warp, group)
    with code.when((group & ~_lanes_with(warp, "operation", code.value(_SYNC))).ne(0)):
        _give_results(code, warp, group)
    with code.when(setup(code).checking.ne(0)):
        members = group | leader.mask & warp.present  # with those that have returned, as at a barrier
        meet_in_warp(code, first, members)
        with code.when(leader.operation.eq(_SYNC)):  # a shuffle or a vote orders no memory
            order_lanes(code, first, members, members.eq(warp.present))


def _give_results(code: Code, warp: Fields, group: Value) -> None:
    """Emit code that computes each lane's result of a shuffle, vote, match or reduction, into its Thread record."""
    values = code.load(thread_at(code, warp.first).place("value"), _ROW)
    ballot = values.resize(1).mask().resize(64) & group
    with each_lane(code, warp.first, group) as (lane, thread):
        labels, done = [code.label() for _ in FUNCTIONS], code.label()
        code.switch(thread.operation % 256, dict(enumerate(labels)))
        for label, function in zip(labels, FUNCTIONS, strict=True):
            code.place(label)
            kind, _, mode = function.partition(".")
            if kind == "shfl":
                _shuffle(code, mode, warp, lane, thread)
            elif kind == "vote":
                thread.result = vote_result(mode, ballot, group).resize(64)
            elif kind == "match":
                alike = _lanes_with(warp, "value", thread.value) & group
                thread.result = alike if mode == "any" else alike.eq(group).choose(alike, 0)
                thread.predicate = alike.eq(group).resize(64)
            elif kind == "redux":
                thread.result = _reduce(code, mode, warp, lane, thread).resize(64)
            code.jump(done)
        code.place(done)


def shuffle_source(mode: str, lane: Value, step: Value, clamp: Value) -> tuple[Value, Value, Value]:
    """Emit code for the lane that a shuffle reads, as in the PTX manual.

    Return that lane, whether it is in range, and whether the width is invalid.
    """
    width = _width(clamp)
    step, segment = step & 31, clamp >> 8 & 31
    edge = lane & segment | clamp & 31 & ~segment
    source = {"up": lane - step, "down": lane + step, "bfly": lane ^ step, "idx": lane & segment | step & ~segment}[
        mode
    ]
    valid = source.compare("sge" if mode == "up" else "sle", edge)
    return valid.choose(source, lane), valid, (width - 1 >= WARP) | (width & width - 1).ne(0)


def _width(clamp: Value) -> Value:
    """Emit code that recovers a shuffle's `width` argument from PTX's packed clamp operand."""
    return clamp.code.value(WARP, I32) - clamp.op("ashr", 8)


def _shuffle(code: Code, mode: str, warp: Fields, lane: Value, thread: Fields) -> None:
    """Emit one lane's shuffle, which reports a bad width or a source lane that took no part.

    That lane's value is undefined, so the result is then a filler.
    """
    clamp = thread.clamp.resize(32)
    source, valid, bad_width = shuffle_source(mode, lane.resize(32), thread.source.resize(32), clamp)
    chosen = source.resize(64)
    with code.when(bad_width, likely=False):
        report(code, Fault.BAD_WIDTH, thread.site, thread, UNKNOWN, _width(clamp).resize(64, signed=True), 0)
    thread.result, thread.predicate = thread_at(code, warp.first + chosen).value, valid.resize(64)
    with code.when(~(thread.group >> chosen).resize(1), likely=False):
        report(code, Fault.ABSENT_LANE, thread.site, thread, UNKNOWN, thread.mask | chosen << 32, 0)
        run = setup(code)
        tried = run.filler_site.eq(0) | run.filler_site.eq(thread.site)
        thread.result = tried.choose(run.filler + run.filler_step * (chosen + thread.site), layout.FILLER)


def vote_result(mode: str, ballot: Value, group: Value) -> Value:
    """Emit code for the result of a warp vote of kind `mode`, in which the lanes `ballot`, out of `group`, said yes."""
    if mode == "uni":
        return ballot.eq(group) | ballot.eq(0)
    return {"ballot": ballot, "all": ballot.eq(group), "any": ballot.ne(0)}[mode]


def _reduce(code: Code, mode: str, warp: Fields, lane: Value, thread: Fields) -> Value:
    """Emit a loop that combines the values of all lanes in a thread's group by `mode`, as __reduce_add_sync does."""
    result = code.variable(thread.value.resize(32), I32)
    with each_lane(code, warp.first, thread.group ^ code.value(1) << lane) as (_, other):
        a, b = result.get(), other.value.resize(32)
        result.set(a.intrinsic(mode, b) if mode[1:] in ("min", "max") else a.op(mode, b))
    return result.get()
