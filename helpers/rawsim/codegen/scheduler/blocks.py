"""The start and end of a launch, and the start of each block."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

from rawsim.checkers import happens_before
from rawsim.codegen.scheduler import budget, groups
from rawsim.ir import Code, Value
from rawsim.layout import MAX_THREADS, POISON_BYTE, SETUP, TICK, WARP, routine, setup, state, thread_at, warp_at

_COUNTERS = ("found", "faulted", "spent", "work", "unpolled", "printed", "traced_count", "overflowed")
_TALLIED = ("busy_threads", "bytes_read", "bytes_written")
CLOCK_LIMIT = 1 << 62  # so that the quick checks can compare entries with a sign


@routine
def begin_launch(code: Code, packet: Value) -> None:
    """Emit the routine that starts a launch: it copies the setup from `packet`, and zeroes the counters.

    It also fills the Thread and Warp records, if the block's shape or the stacks have changed.
    """
    now, run = state(code), setup(code)
    code.copy(run.address, packet, ctypes.sizeof(SETUP))
    now.views = packet + ctypes.sizeof(SETUP)
    now.launch_start = now.now + TICK
    for name in (*_COUNTERS, *_TALLIED):
        setattr(now, name, 0)
    happens_before.start_launch(code)
    shape = run.block_x | run.block_y << 16 | run.block_z << 32
    with code.when(shape.ne(now.block_shape) | run.frames.ne(now.frames) | run.stack_size.ne(now.stack_size)):
        now.block_shape, now.frames, now.stack_size = shape, run.frames, run.stack_size
        with code.count(0, run.threads) as number:
            thread, row = thread_at(code, number), number // run.block_x
            thread.x, thread.y, thread.z = number % run.block_x, row % run.block_y, row // run.block_y
            thread.number, thread.frames = number, run.frames + number // WARP * run.stack_size
        with code.count(0, run.threads, WARP) as first:
            warp, count = warp_at(code, first // WARP), (run.threads - first).intrinsic("umin", code.value(WARP))
            warp.first, warp.frames, warp.present = first, thread_at(code, first).frames, (code.value(1) << count) - 1


@contextmanager
def each_block(code: Code, rehearsing: bool) -> Iterator[Value]:
    """Emit a loop over the launch's thread blocks, and yield each one's number.

    With `rehearsing`, the loop covers only a profile's sample, if one is set.
    """
    if not rehearsing:
        with code.count(0, setup(code).blocks) as block:
            yield block
        return
    now = state(code)
    with code.count(0, now.sample_size.ne(0).choose(now.sample_size, setup(code).blocks)) as index:
        chosen = code.variable(index)
        with code.when(now.sample_size.ne(0)):
            chosen.set(skip_to_sample(code, index))
        yield chosen.get()


@routine
def skip_to_sample(code: Code, index: Value) -> None:
    """Emit the routine that returns the number of block `index` in a profile's sample.

    The blocks that it skips go into the history as if they had taken no time.
    """
    now, run = state(code), setup(code)
    block = code.load(now.sample + index * 8)
    with code.when(run.checking.ne(0)), code.count(index.eq(0).choose(0, now.block + 1), block) as skipped:
        code.store(run.history + skipped * 8, now.now + TICK)
    row = block // run.grid_x
    now.block_x, now.block_y, now.block_z = block % run.grid_x - 1, row % run.grid_y, row // run.grid_y
    code.give(block)


@routine
def begin_block(code: Code, block: Value) -> None:
    """Emit the routine that starts a thread block: it sets blockIdx, and resets shared memory and the warps.

    It returns 1 if the launch was interrupted.
    """
    now, run = state(code), setup(code)
    now.block, now.block_x = block, now.block_x + 1
    with code.when(block.eq(0) | now.block_x.eq(run.grid_x)):
        row = block // run.grid_x
        now.block_x, now.block_y, now.block_z = 0, row % run.grid_y, row // run.grid_y
    now.now += TICK
    now.block_start = now.epoch_start = now.now
    with code.when(run.checking.ne(0)):
        code.store(run.history + block * 8, now.now)
    happens_before.start_block(code)
    with code.when(run.shared_size.ne(0)):
        code.fill(run.shared, POISON_BYTE, run.shared_size)
        code.fill(run.shared_unwritten, 1, run.shared_size)
    with code.when(now.has_called.ne(0), likely=False):
        code.fill(thread_at(code, 0).place("depth"), 0, 8 * MAX_THREADS)
    now.has_called = now.departed = now.next_votes = now.next_voters = 0
    with code.count(0, (run.threads + (WARP - 1)) // WARP) as index:
        warp = warp_at(code, index)
        warp.alive, warp.resume = warp.present, groups.START
        warp.ready = warp.resting = warp.waiting = warp.depth = 0
    now.unpolled += run.threads
    with code.when(now.unpolled >= budget.RATION):
        now.unpolled = 0
        code.give(budget.poll(code))


@routine
def end_launch(code: Code) -> None:
    """Emit the routine that ends a launch and takes back the GIL.

    It returns 0 if there is no finding, output or other event for Python to look at.
    """
    now = state(code)
    budget.hold_gil(code)
    code.give(now.found | now.printed | now.overflowed | (now.now >= CLOCK_LIMIT).resize(64))
