"""The records that Python and generated code share, and the encodings in them.

A device address is not a host address. Its high bits are a tag that names an allocation or a region, and its low
WINDOW_BITS start from the middle of their range. If `H` has tag 7:

    &H[0]      is tag 7, and 0x20_0000_0000 in the low bits
    &H[-1]     is tag 7, and 0x1F_FFFF_FFFC

So a pointer that has run far off either end still says whose it is, and the report can name `H[-1]`. No
kernel can reach Python's memory.
"""

import ctypes
import enum
from collections.abc import Callable
from typing import Any

from rawsim.ir import I64, Code, Fields, Value

WINDOW_BITS = 38
DEPTH_SHIFT = WINDOW_BITS + 12  # a local's address also holds the depth of its frame
MAX_DEPTH = 511
FIRST_ALLOCATION_TAG, TAGS = 1 << 21, 1 << 25
MAX_THREADS, WARP = 1024, 32
ALL_LANES = (1 << WARP) - 1
SECTOR = 32  # bytes: the least that a GPU moves to or from global memory
LINE = 128  # bytes that a cache keeps under one address: four sectors
POISON_BYTE = 0x5A
UNWRITTEN, RETURNED = 1, 2  # the mark of a byte that nothing has written, and of one whose variable has ended
FILLER = POISON_BYTE * 0x01010101  # what a shuffle reads from a lane that takes no part
SCRAMBLE = 0x9E3779B97F4A7C15  # an odd multiplier that spreads a small number over all 64 bits

# A shadow entry is one word that says who touched an element. A plain store by thread 5, at the kernel's site
# 3, while the clock stands at 9, leaves
#
#     bits   63..29   28        27     26           25..16   15..1   0
#            clock    SEVERAL   SEEN   HAS_EXTRAS   thread   site    atomic
#            9        0         0      0            5        3       0
#
# The clock is on top, so an access from an earlier tick has a smaller entry, and one comparison tells which came first.
THREAD_SHIFT, CLOCK_SHIFT = 16, 29
HAS_EXTRAS = 1 << 26  # see checkers/extra_entries.py
SEEN = 1 << 27  # an atomic write that a thread has waited for
SEVERAL = 1 << 28  # another lane of the same warp has read it too; see checkers/second_readers.py
TICK = 1 << CLOCK_SHIFT
PAIR = 16  # bytes for each element: an entry for the write, then one for a read. x[3]'s pair is at shadow + 3 * PAIR
SPAN = 8  # elements that one pair can stand for; see checkers/summaries.py

SPACES = {space: number for number, space in enumerate(("global", "shared", "local", "const", "param"))}
READS, WRITES, ATOMIC, MAY_READ_UNSET = 1, 2, 4, 8
READS_WHOLE, KEEPS_MARKS, COPIES_MARKS = 16, 32, 64  # see analysis/unwritten.py
KEEPS_EVERY_READ, KEEPS_SECOND_READ, KEEPS_NO_READ = 128, 256, 512  # see checkers/read_rules.py
BLOCK_SCOPE, ACQUIRES, WAITS, RELEASES = 1, 2, 4, 8  # see races.signals_table
UNKNOWN = -1  # a region that has to be looked up
Variables: Any = ctypes.c_uint64 * 16  # see Program.variables
Column: Any = ctypes.c_uint64 * (MAX_THREADS + 8)  # padded, so that columns fall in different sets of the cache
LANE_WORDS = 8 * WARP  # bytes: a word for each lane
WIDEST = 32  # bytes of one access


def base_address(tag: int) -> int:
    """Return the device address of the first byte of the allocation or region whose high address bits are `tag`."""
    return (tag << WINDOW_BITS) + (1 << WINDOW_BITS - 1)


class Fault(enum.IntEnum):
    """What can be found at a site, likeliest cause first: a missing barrier, say, also leaves memory unwritten."""

    BAD_INDEX = 0
    OUTSIDE = enum.auto()
    MISALIGNED = enum.auto()
    READ_ONLY = enum.auto()
    LOCAL_ATOMIC = enum.auto()
    DIVERGENT = enum.auto()
    SKIPPED = enum.auto()
    SKIPPED_CALL = enum.auto()
    BAD_MASK = enum.auto()
    BAD_WIDTH = enum.auto()
    RACE = enum.auto()
    UNWRITTEN = enum.auto()
    UNSET = enum.auto()
    ASSERTION = enum.auto()
    BAD_CALL = enum.auto()
    TOO_DEEP = enum.auto()
    TIMEOUT = enum.auto()
    SAME_VALUE = enum.auto()  # this and what follows are notes, not faults
    DIVISION_BY_ZERO = enum.auto()
    TOO_MANY_FENCES = enum.auto()
    ABSENT_LANE = enum.auto()  # a fault after all, if runtime/absent_lanes.py finds that the value matters


class Record(ctypes.Structure):
    """A structure whose annotated fields are 64-bit words, or arrays of them."""

    @classmethod
    def at(cls, address: Value, index: Value | int = 0) -> Fields:
        """Return a handle on record `index` of an array at `address`, whose attributes emit loads and stores."""
        return Fields(cls, address + index * ctypes.sizeof(cls) if isinstance(index, Value) or index else address)


def record(cls: Any) -> Any:
    """Decorate a class so that it becomes a ctypes structure, with a 64-bit field for each `int` annotation."""
    fields = [(name, ctypes.c_uint64 if kind is int else kind) for name, kind in cls.__annotations__.items()]
    metaclass: Any = type(Record)
    return metaclass(cls.__name__, (Record,), {"_fields_": fields, "__doc__": cls.__doc__})


@record
class Memory(Record):
    """An allocation, or a shared or local variable. A local's `data` and `unwritten` count from its frame."""

    base: int  # its device address
    data: int
    unwritten: int  # a map with a 1 for each byte never written, or 0 if there are none
    shadow: int
    space: int
    unit: int  # of a local variable: see `local_place`
    sector_clocks: int  # this and `size` are 0 until a counting run needs them
    size: int
    summaries: int
    summarised: int  # the start of the last launch that could make any


@record
class SectorClocks(Record):
    """The clock at the start of the last block to touch a sector, and of the last launch to save it for undoing."""

    touched: int
    saved: int


@record
class View(Record):
    """A region in one launch: part of a Memory. A parameter that is a number has no memory, and `start` holds it.

    `kernel(..., (x[2:5], 7))` with 4-byte elements has the Views (x's Memory, 8, 12) and (0, 7, 0).
    """

    memory: int
    start: int
    size: int


@record
class LaunchSetup(Record):
    """The head of the bytes that a launch is handed. Its Views follow, in the order of the program's regions."""

    grid_x: int
    grid_y: int
    grid_z: int
    block_x: int
    block_y: int
    block_z: int
    blocks: int
    threads: int  # in a block
    regions: int
    granularities: int  # see Program.shadow_granularity
    shared: int
    shared_unwritten: int
    shared_size: int
    frames: int
    frame_size: int  # of a warp; see codegen/frames.py
    stack_size: int  # 0 if the warps can take turns with one stack
    resume_slot: int  # where in a frame the lanes' places to resume at lie
    registers: int  # see codegen/lane_registers.py
    copied_marks: int  # see checkers/unwritten.py
    findings: int  # a Finding for each site and Fault
    after_barriers: int  # see barriers.after_barriers_table
    for_counts: int  # see Program.for_counts
    checking: int
    budget: int
    budget_restarts: int  # whether the budget is for each warp (each block, if `threads_wait`), not the whole launch
    round_shift: int  # a round of n lanes counts as n >> round_shift rounds, rounded up
    threads_wait: int  # see Program.threads_wait
    allowance: int  # the loop rounds after which unoptimised code gives up
    filler: int  # this and the next two: see runtime/absent_lanes.py
    filler_step: int
    filler_site: int  # the one shuffle that gets that filler, or 0 for all
    history: int  # the clock at the start of each block
    signals: int  # see races.signals_table
    clocks: int  # the room for vector clocks, or 0 if the kernel has no fence
    warps_interleave: int  # this and the next: see checkers/races.py
    lanes_interleave: int
    traced: int  # 0 unless tracing


@record
class State(Record):
    """The launch in progress."""

    views: int
    block: int
    block_x: int
    block_y: int
    block_z: int
    now: int  # the clock, as it stands in an entry; it runs on from launch to launch
    launch_start: int
    block_start: int
    epoch_start: int
    departed: int  # whether a thread has finished since the last barrier
    signalling: int  # the block's number of threads once one has fenced or acquired, and until then 0
    second_readers: int  # in the log; see checkers/second_readers.py
    last_block_found: int  # see happens_before.block_of
    clocks_top: int  # this and the next three: see checkers/vector_clocks.py
    join_credit: int
    clocks_lost: int
    clock_levels: int
    votes: int  # this and the next: of the last barrier that counted
    voters: int
    next_votes: int
    next_voters: int
    has_called: int  # whether a thread's depth may not be 0
    block_shape: int  # this and the next two are what the Threads and Warps are set up for
    frames: int
    stack_size: int
    found: int
    faulted: int  # whether any of that is more than a note
    spent: int  # loop rounds, against the budget
    issued: int
    spender: int  # the block and warp that last ran out of rounds
    work: int  # loop rounds, against the allowance
    unpolled: int
    polled_at: int
    python: int  # the interpreter's thread state, while the GIL is given up
    busy_threads: int
    bytes_read: int
    bytes_written: int
    printed: int
    traced_count: int
    overflowed: int  # whether a pool ran out; see profiler/pool.py
    tables: int  # see profiler/counter_tables.py
    sample: int  # the numbers of the blocks that a counting run runs, if `sample_size` is not 0
    sample_size: int
    undoing: int  # this and the next two: see profiler/undo.py
    last_saved: int
    sectors_written: int


@record
class Thread(Record):
    """Every thread of the block, a column for each field, so that a warp's part of a field is one vector."""

    x: Column
    y: Column
    z: Column
    number: Column
    frames: Column  # its warp's
    depth: Column
    site: Column  # at which it last stopped
    peers: Column  # the lanes that it may go on with
    position: Column  # this and the next two: see checkers/barriers.py
    last_store: Column
    last_position: Column
    operation: Column  # the warp function that it waits at, with its mask and operands
    mask: Column
    value: Column
    source: Column
    clamp: Column
    group: Column  # the lanes that it last met, and the results
    result: Column
    predicate: Column
    call: Column  # this and what follows: see checkers/warp_calls.py. It is 0 if the rounds are not known
    ahead_call: Column  # another lane's call, on another line, that one of this thread's was paired with
    ahead_lane: Column
    behind_site: Column


@record
class Warp(Record):
    """One warp of the block. The fields from `present` to `busy` are masks of lanes; see scheduler/groups.py."""

    first: int  # the number of its first thread
    frames: int
    present: int
    alive: int
    ready: int
    resting: int  # they poll a flag, and give way until the next turn
    waiting: int  # in a warp function
    group: int  # those that next_group chose
    busy: int  # see checkers/counters.py
    resume: int  # where all its live lanes go on together, or 0 if they are apart
    site: int  # this and the next: as in Thread, while they are together
    position: int
    depth: int  # of the running lanes
    unsettled: int  # whether a lane has had an `ahead_call`


@record
class Finding(Record):
    """The first case of one Fault at one site, and how many threads met it."""

    threads: int
    order: int
    block: int
    thread: int
    region: int
    pointer: int
    other: int
    counted_block: int
    has_variables: int
    variables: Variables


FINDING_SIZE = ctypes.sizeof(Finding) + MAX_THREADS  # then a byte for each thread counted in `counted_block`

# One launch runs at a time, so its state has a fixed address that generated code can hold as a constant.
SETUP, STATE = LaunchSetup(), State(now=TICK)
THREADS, WARPS = Thread(), (Warp * (MAX_THREADS // WARP))()
SCRATCH = (ctypes.c_uint64 * 16)()  # where a bad access goes
VARIABLES = Variables()  # those of the thread whose access is being checked
STAGED = (ctypes.c_uint64 * 16)()  # the value that is about to be stored
# What a warp hands to a routine, and gets back: rows of LANE_WORDS bytes, each with an item for every lane.
ADDRESSES, HANDED, RESULTS = ((ctypes.c_uint64 * (WARP * rows))() for rows in (1, 8, 8))
COPIED_MARKS = (ctypes.c_uint8 * 64)()  # those of the bytes that a copy has just loaded, or is about to store


def setup(code: Code) -> Fields:
    """Return a handle by which generated code loads the launch's fixed settings: the LaunchSetup record."""
    return LaunchSetup.at(code.address_of(SETUP))


def state(code: Code) -> Fields:
    """Return a handle by which generated code loads and stores the running launch's State record."""
    return State.at(code.address_of(STATE))


def thread_at(code: Code, number: Value | int) -> Fields:
    """Return a handle by which generated code loads and stores the Thread record of a thread in the block."""
    return Thread.at(code.address_of(THREADS) + code.value(number) * 8)


def warp_at(code: Code, index: Value | int) -> Fields:
    """Return a handle by which generated code loads and stores the Warp record of a warp in the block."""
    return Warp.at(code.address_of(WARPS), index)


def local_place(offset: Value, unit: Value | int, lane: Value | int) -> Value:
    """Emit code for the offset in a warp's stack frame of byte `offset` of one lane's local memory.

    The 32 lanes' copies are interleaved, `unit` bytes at a time.
    """
    within = offset & unit - 1
    return (offset - within) * WARP + offset.code.value(lane) * unit + within


ROUTINES: list[Callable[..., None]] = []
COUNTING_ROUTINES: list[Callable[..., None]] = []
LATE_ROUTINES: dict[str, Callable[..., None]] = {}


def routine(body: Callable[..., None]) -> Callable[..., Value]:
    """Decorate a function that emits LLVM IR, to make it a native routine that all kernels share and can call.

    @routine
    def twice(code, x):         # runs once in Python, and writes the function
        code.give(x + x)

    y = twice(code, x)          # writes a call into `code`
    """
    ROUTINES.append(body)
    return _caller(body)


def counting_routine(body: Callable[..., None]) -> Callable[..., Value]:
    """Decorate `body` as `routine` does, but compile it only when a kernel is first profiled or counts warps."""
    COUNTING_ROUTINES.append(body)
    return _caller(body)


def late_routine(name: str, body: Callable[..., None]) -> Callable[..., Value]:
    """Register `body` as a native function that is compiled at its first use. Return what emits a call to it."""
    body.__name__ = name
    LATE_ROUTINES[f"rawsim_{name}"] = body
    return _caller(body)


def _caller(body: Callable[..., None]) -> Callable[..., Value]:
    """Return a Python function that emits a call to the native routine compiled from `body`."""

    def emit_call(code: Code, *arguments: Value | Fields | int) -> Value:
        """Emit a call to the routine, with each argument as a 64-bit word, and return its result."""
        words = [argument.address if isinstance(argument, Fields) else argument for argument in arguments]
        return code.call(I64, f"rawsim_{body.__name__}", *(code.value(word).resize(64) for word in words))

    return emit_call
