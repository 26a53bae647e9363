"""Park lanes that stop without the rest of their warp, and choose which go on next.

A warp whose live lanes all come to one barrier stays *together*, and needs none of this. Otherwise each lane keeps its
own key (see pauses.py) and its own copy of the scalars. Lanes go on as one group only if those are equal, so a uniform
register stays uniform.
"""

from rawsim.codegen.scheduler.warps import each_lane, release_lanes
from rawsim.ir import I64, Code, Fields, Value, vector_of
from rawsim.layout import LANE_WORDS, WARP, Thread, Warp, routine, setup, state, thread_at

START = 1  # the key of the kernel's start
_ROW = vector_of(WARP, I64)


def scalar_place(frames: Value, index: Value | int) -> Value:
    """Emit code for the address at the head of a warp's stack where uniform value `index` is saved or restored."""
    return frames - (index + 1) * 8


def _keys(code: Code, warp: Fields, depth: Value) -> Value:
    """Emit code for the address of the array of where each lane resumes, in a warp's frame at call depth `depth`.

    The arrays of saved uniform values follow it.
    """
    return warp.frames + depth * setup(code).frame_size + setup(code).resume_slot


@routine
def park(code: Code, address: Value, lanes: Value, key: Value, site: Value, peers: Value, position: Value) -> None:
    """Emit the routine that suspends `lanes`: it stores where each resumes (`key`), with the saved uniform values.

    The caller notes what they wait for, unless that is a barrier.
    """
    warp, active = Warp.at(address), lanes.resize(32).unpacked()
    keys, threads = _keys(code, warp, warp.depth), thread_at(code, warp.first)
    code.store_where(keys, key, active)
    with code.count(0, key >> 32) as index:
        code.store_where(keys + (index + 1) * LANE_WORDS, code.load(scalar_place(warp.frames, index)), active)
    for name, value in (("site", site), ("peers", peers), ("position", position)):
        code.store_where(threads.place(name), value, active)


@routine
def next_group(code: Code, address: Value) -> None:
    """Emit the routine that picks which suspended lanes of a warp run next, and stores their mask in its `group`.

    It returns the number of the place where they resume, or 0 if none can run.
    """
    warp = Warp.at(address)
    with code.when(warp.ready.eq(0)):
        release_lanes(code, warp)
    with code.when(warp.ready.eq(0)):
        code.give(0)
    leader = code.variable(warp.ready.lowest_bit())
    with code.when(
        state(code).has_called.ne(0)
    ):  # the deepest go first, and then the earliest, so that others catch up
        best = code.variable(0)
        with each_lane(code, warp.first, warp.ready) as (lane, thread):
            rank = (thread.depth + 1 << 32) - code.load(_keys(code, warp, thread.depth) + lane * 8) % (1 << 32)
            leader.set((rank > best.get()).choose(lane, leader.get()))
            best.set(best.get().intrinsic("umax", rank))
    lane, thread = leader.get(), thread_at(code, warp.first + leader.get())

    def lanes_alike(row: Value) -> Value:
        """Emit code for the mask of the lanes whose word in the array at `row` equals the chosen lane's."""
        return code.load(row, _ROW).eq(code.load(row + lane * 8)).mask().resize(64)

    keys = _keys(code, warp, thread.depth)
    key, group = code.load(keys + lane * 8), code.variable(warp.ready & thread.peers)
    group.set(group.get() & lanes_alike(keys) & lanes_alike(thread_at(code, warp.first).place("depth")))
    with code.count(0, key >> 32) as index:
        row = keys + (index + 1) * LANE_WORDS
        group.set(group.get() & lanes_alike(row))
        code.store(scalar_place(warp.frames, index), code.load(row + lane * 8))
    warp.group, warp.depth = group.get() | code.value(1) << lane, thread.depth
    warp.ready &= ~warp.group
    code.give(key)


@routine
def enter_function(code: Code, address: Value, who: Value, key: Value) -> None:
    """Emit the routine that gives a suspended thread a new stack frame, ready to start the function numbered `key`."""
    warp, thread = Warp.at(address), Thread.at(who)
    thread.depth += 1
    code.store(_keys(code, warp, thread.depth) + thread.number % WARP * 8, key)
    warp.ready |= code.value(1) << thread.number % WARP
    state(code).has_called = 1


@routine
def leave_function(code: Code, address: Value, lanes: Value) -> None:
    """Emit the routine that pops the stack frame of each of `lanes`, and lets them resume in their callers."""
    warp = Warp.at(address)
    with each_lane(code, warp.first, lanes) as (_, thread):
        thread.depth, thread.peers = thread.depth - 1, -1
    warp.ready |= lanes
