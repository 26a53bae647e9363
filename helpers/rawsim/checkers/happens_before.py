"""Decide whether an earlier access is ordered before a thread's present one.

Four things give an order: the end of a launch, __syncthreads(), __syncwarp(), and a flag. A flag takes three steps:

    x[0] = 1;  __threadfence();     the fence takes note of all that is ordered before it in this thread
    atomicAdd(done, 1);             a release: an atomic write leaves that with `done`
    if (atomicAdd(done, 0)) ...     an acquire: whoever reads `done` atomically comes after it, and may read x[0]

Two things go beyond PTX's memory model, since common idioms rely on them. The reader needs no fence, as in the CUDA
guide's example. And threads that wait for each other, even in a shuffle, pool what they have fenced and acquired, so
one can raise or read the flag for all.
"""

import ctypes

from rawsim import layout
from rawsim.checkers import vector_clocks
from rawsim.checkers.vector_clocks import advanced, joined, take, time_of
from rawsim.ir import Code, Fields, Value
from rawsim.layout import MAX_THREADS, SCRAMBLE, TICK, WARP, Record, record, routine, setup, state

# A vector clock's key is a block's number, then one of these: a thread, a whole warp, or the whole block.
_WARP_KEYS, _BLOCK_KEY, _KEY_BITS = MAX_THREADS, MAX_THREADS + WARP, 11
_BUCKET_BITS = 18


@record
class _Fenced(Record):
    """What a thread's fences of one scope cover. The last fence goes into `clock` only once that is needed."""

    clock: int
    time: int  # of that last fence, or 0
    acquired: int  # as it was then


@record
class _Knowledge(Record):
    acquired: int  # a vector clock
    last_acquired: int  # the flag's clock that last went into it


@record
class _Flag(Record):
    """What has been released through one word of memory."""

    next: int  # in its bucket
    word: int  # its host address
    for_device: int
    for_block: int  # which holds only for the block that began at `block_start`
    block_start: int


# The clock when each whole warp last met; and, for smaller groups, when each thread last heard from each lane.
_WARP_CLOCKS = (ctypes.c_uint64 * (MAX_THREADS // WARP))()
_LANE_CLOCKS = (ctypes.c_uint64 * (MAX_THREADS * WARP))()
_KNOWLEDGE = (_Knowledge * MAX_THREADS)()
_FENCED = (_Fenced * (MAX_THREADS * 2))()  # for each thread: device scope, then block scope
_BUCKETS = (ctypes.c_uint64 * (2 << _BUCKET_BITS))()  # each has the start of a launch, and its first _Flag


def forget_times() -> None:
    """Zero the timestamps of past __syncwarp() calls and flags, before the simulator's clock is rewound."""
    for table in (_WARP_CLOCKS, _LANE_CLOCKS, _BUCKETS):
        ctypes.memset(table, 0, ctypes.sizeof(table))


def _warp_clock(code: Code, thread: Value) -> Value:
    """Emit code for the address of the time of the last full __syncwarp() of a thread's warp."""
    return thread // WARP * 8 + code.address_of(_WARP_CLOCKS)


def warp_clock(code: Code, thread: Value) -> Value:
    """Emit a load of the time at which all of a thread's warp last met in a __syncwarp()."""
    return code.load(_warp_clock(code, thread))


def _lane_clock(code: Code, thread: Value, lane: Value) -> Value:
    """Emit code for the address of the time up to which a partial __syncwarp() has ordered `lane` before `thread`."""
    return (thread * WARP + lane) * 8 + code.address_of(_LANE_CLOCKS)


def _knowledge(code: Code, thread: Value) -> Fields:
    """Emit code that finds the record with the vector clock that a thread has acquired from atomic flags."""
    return _Knowledge.at(code.address_of(_KNOWLEDGE), thread)


def _fenced(code: Code, thread: Value, block_scope: Value | int) -> Fields:
    """Emit code that finds the record of what a thread's fences cover, at device scope or at block scope."""
    return _Fenced.at(code.address_of(_FENCED), thread * 2 + block_scope)


def start_launch(code: Code) -> None:
    """Emit code that frees all vector clocks, and sizes them to have a key for each of the launch's threads."""
    unused_bits = (setup(code).blocks - 1).intrinsic("ctlz", code.value(0, "i1"))
    vector_clocks.start_launch(code, code.value(64 + _KEY_BITS) - unused_bits)


def start_block(code: Code) -> None:
    """Emit code that clears what the previous block's threads released by fences and acquired from flags."""
    now = state(code)
    with code.when(now.signalling.ne(0), likely=False):
        code.fill(code.address_of(_KNOWLEDGE), 0, now.signalling * ctypes.sizeof(_Knowledge))
        code.fill(code.address_of(_FENCED), 0, now.signalling * (2 * ctypes.sizeof(_Fenced)))
        now.signalling = 0


@routine
def block_of(code: Code, entry: Value) -> None:
    """Emit the routine that returns which block of this launch made the access in a shadow entry, by its time."""
    now = state(code)
    with code.when(entry >= now.block_start):
        code.give(now.block)
    guess = setup(code).history + now.last_block_found * 8  # neighbouring elements are mostly one block's
    with (
        code.when(now.last_block_found < now.block),
        code.when((code.load(guess) <= entry) & (entry < code.load(guess + 8))),
    ):
        code.give(now.last_block_found)
    low, high, again = code.variable(0), code.variable(now.block), code.label()
    code.place(again)
    with code.when(low.get() < high.get()):
        middle = (low.get() + high.get() + 1) >> 1
        began = code.load(setup(code).history + middle * 8) <= entry
        low.set(began.choose(middle, low.get()))
        high.set(began.choose(high.get(), middle - 1))
        code.jump(again)
    now.last_block_found = low.get()
    code.give(low.get())


@routine
def unordered(code: Code, entry: Value, me: Value, shared: Value) -> None:
    """Emit the routine that returns 1 unless the access in shadow `entry` happens before thread `me`'s present one.

    Say that the launch began at clock 10, this block at 20, and its last barrier was at 23:

        an entry from 7       an earlier launch: in order
        from 15              an earlier block: in order only through a flag
        from 21              this block, before the barrier: in order
        from 23 or later     in order if it is `me`'s, through a __syncwarp() since, or through a flag
    """
    now, other = state(code), (entry >> layout.THREAD_SHIFT) % MAX_THREADS
    with code.when(entry < shared.ne(0).choose(now.block_start, now.launch_start)):
        code.give(0)
    with code.when(entry >= now.block_start):
        with code.when((entry < now.epoch_start) | other.eq(me)):
            code.give(0)
        met = warp_clock(code, me).intrinsic("umax", code.load(_lane_clock(code, me, other % WARP)))
        with code.when((other // WARP).eq(me // WARP) & (entry < met)):
            code.give(0)
    with code.when((now.signalling | now.clocks_lost).eq(0), likely=True):
        code.give(1)
    with code.when(now.clocks_lost.ne(0)):
        code.give(0)
    acquired = _knowledge(code, me).acquired
    with code.when(acquired.ne(0)):
        block = block_of(code, entry) << _KEY_BITS
        for key in (_BLOCK_KEY, other, other // WARP + _WARP_KEYS):
            with code.when(entry < time_of(code, acquired, block | key)):
                code.give(0)
    code.give(1)


@routine
def fence(code: Code, me: Value, block_scope: Value) -> None:
    """Emit the routine that records a __threadfence() by thread `me`: its time, and what the thread had acquired."""
    now, fenced = state(code), _fenced(code, me, block_scope)
    now.now += TICK
    now.signalling = setup(code).threads
    fenced.time, fenced.acquired = now.now, _knowledge(code, me).acquired


@routine
def add_fence(code: Code, start: Value, me: Value, time: Value, own: Value) -> None:
    """Emit the routine that returns the vector clock `start`, extended by all that precedes `me`'s fence at `time`.

    That is by barriers, __syncwarp() and program order.
    """
    now = state(code)
    block, clock = now.block << _KEY_BITS, code.variable(start)

    def add(key: Value | int, until: Value, since: Value) -> None:
        """Emit code that raises the vector clock's time for `key` to `until`, if that is later than `since`."""
        with code.when(until > since):
            clock.set(advanced(code, clock.get(), block | key, until, own))

    warp = warp_clock(code, me)
    add(_BLOCK_KEY, now.epoch_start, now.block_start)
    add(me // WARP + _WARP_KEYS, warp, now.epoch_start)
    since = warp.intrinsic("umax", now.epoch_start)
    with code.when(setup(code).lanes_interleave.ne(0)), code.count(0, WARP) as lane:
        add(me & -WARP | lane, code.load(_lane_clock(code, me, lane)), since)
    add(me, time, since)
    code.give(clock.get())


@routine
def fenced_by(code: Code, first: Value, end: Value, lanes: Value, block_scope: Value) -> None:
    """Emit the routine that returns one vector clock for the fences of threads `first` to `end` that are in `lanes`.

    Each of those threads has that clock from now on.
    """
    clock, own = code.variable(0), state(code).clocks_top
    last = {name: code.variable(0) for name in ("clock", "acquired")}  # neighbours mostly have the same
    with code.count(first, end) as thread, code.when((lanes >> thread % WARP).resize(1)):
        fenced = _fenced(code, thread, block_scope)
        for name, previous in last.items():
            with code.when(getattr(fenced, name).ne(previous.get())):
                previous.set(getattr(fenced, name))
                clock.set(joined(code, clock.get(), previous.get()))
        with code.when(fenced.time.ne(0)):
            clock.set(add_fence(code, clock.get(), thread, fenced.time, own))
    with code.count(first, end) as thread, code.when((lanes >> thread % WARP).resize(1)):
        fenced = _fenced(code, thread, block_scope)
        fenced.clock, fenced.time, fenced.acquired = clock.get(), 0, 0
    code.give(clock.get())


@routine
def pool_knowledge(code: Code, first: Value, end: Value, lanes: Value) -> None:
    """Emit the routine that gives threads which have synchronised the join of all that they have fenced or acquired."""
    clock = code.variable(joined(code, *(fenced_by(code, first, end, lanes, scope) for scope in (0, 1))))
    previous = code.variable(0)
    with code.count(first, end) as thread, code.when((lanes >> thread % WARP).resize(1)):
        acquired = _knowledge(code, thread).acquired
        with code.when(acquired.ne(previous.get())):
            previous.set(acquired)
            clock.set(joined(code, clock.get(), acquired))
    with code.count(first, end) as thread, code.when((lanes >> thread % WARP).resize(1)):
        _knowledge(code, thread).acquired = clock.get()


def meet_in_block(code: Code) -> None:
    """Emit code that, at a barrier, gives each thread the join of the block's fenced and acquired vector clocks.

    It must run before the clock ticks.
    """
    with code.when(state(code).signalling.ne(0), likely=False):
        pool_knowledge(code, 0, setup(code).threads, -1)


def meet_in_warp(code: Code, first: Value, lanes: Value) -> None:
    """Emit code that, at a warp function, gives each of `lanes` the join of their fenced and acquired vector clocks."""
    with code.when(state(code).signalling.ne(0), likely=False):
        pool_knowledge(code, first, first + WARP, lanes)


@routine
def order_lanes(code: Code, first: Value, lanes: Value, whole_warp: Value) -> None:
    """Emit the routine that records a __syncwarp(): all that `lanes` did happens before all that they do next."""
    now = state(code)
    now.now += TICK
    with code.when(whole_warp.ne(0)):
        code.store(_warp_clock(code, first), now.now)
        code.give()
    with code.count(0, WARP) as source:
        latest = code.variable(now.now)
        with code.when(~(lanes >> source).resize(1)):
            latest.set(0)
            with code.each_bit(lanes) as lane:
                latest.set(latest.get().intrinsic("umax", code.load(_lane_clock(code, first + lane, source))))
        with code.each_bit(lanes) as lane:
            code.store(_lane_clock(code, first + lane, source), latest.get())


@routine
def find_flag(code: Code, address: Value, create: Value) -> None:
    """Emit the routine that looks up the vector clocks released through the word at a host address.

    It returns their record, which is made if `create` is not 0. It returns 0 if there is none.
    """
    now = state(code)
    bucket = (address * SCRAMBLE >> 64 - _BUCKET_BITS) * 16 + code.address_of(_BUCKETS)
    head = code.load(bucket).eq(now.launch_start).choose(code.load(bucket + 8), 0)
    link, again = code.variable(head), code.label()
    code.place(again)
    with code.when(link.get().ne(0)):
        flag = _Flag.at(link.get())
        with code.when(flag.word.eq(address)):
            code.give(link.get())
        link.set(flag.next)
        code.jump(again)
    with code.when(create.ne(0)):
        place = take(code, ctypes.sizeof(_Flag))
        with code.when(place.ne(0)):
            code.fill(place, 0, ctypes.sizeof(_Flag))
            flag = _Flag.at(place)
            flag.next, flag.word = head, address
            code.store(bucket, now.launch_start)
            code.store(bucket + 8, place)
        code.give(place)


@routine
def use_flag(code: Code, address: Value, me: Value, how: Value, acquires: Value, shared: Value) -> None:
    """Emit the routine that applies an atomic's acquire and release to the vector clocks of its thread and word."""
    now, knowledge, writes = state(code), _knowledge(code, me), (how & layout.WRITES).ne(0)
    for_device, for_block = code.variable(0), code.variable(0)
    with code.when(writes & now.signalling.ne(0)):
        for_device.set(fenced_by(code, me, me + 1, -1, 0))
        for_block.set(fenced_by(code, me, me + 1, -1, 1))
    place = find_flag(code, address, for_device.get() | for_block.get())
    with code.when(place.eq(0)):
        code.give()
    flag = _Flag.at(place)
    replaces = (how & layout.READS).eq(0)  # an update adds to what the flag holds, and a store starts afresh
    with code.when(replaces | flag.block_start.ne(now.block_start)):
        flag.for_device = (replaces | shared.ne(0)).choose(0, flag.for_device)
        flag.for_block, flag.block_start = 0, now.block_start
    with code.when(acquires.ne(0)):
        for clock in (flag.for_device, flag.for_block):
            with code.when(clock.ne(0) & clock.ne(knowledge.last_acquired)):
                knowledge.acquired, knowledge.last_acquired = joined(code, knowledge.acquired, clock), clock
                now.signalling = setup(code).threads
    flag.for_device = joined(code, flag.for_device, for_device.get())
    flag.for_block = joined(code, flag.for_block, for_block.get())
