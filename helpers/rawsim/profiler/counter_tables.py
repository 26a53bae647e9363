"""The records in which generated code counts, and Python's view of them.

An *access* is a site whose requests are counted. A *phase* is the time from one barrier to the next. A
block's *critical path* is its slowest way from start to end.
"""

import ctypes
from functools import cache, lru_cache
from typing import Any

import numpy as np

from rawsim.analysis.flow import Block
from rawsim.analysis.program import Program
from rawsim.analysis.sites import ACCESSES, Site
from rawsim.device.gpus import GPUS, Gpu
from rawsim.ir import Code, Fields
from rawsim.layout import UNKNOWN, WARP, Record, record, state
from rawsim.profiler import costs
from rawsim.profiler.atomics import Atomic
from rawsim.profiler.static_costs import StaticCosts
from rawsim.ptx.syntax import Instruction, Reg

ADDRESSES = 8 * WARP  # bytes: one for each lane
GLOBAL, SHARED, EITHER, LOCAL, CONSTANT = range(1, 6)
GAP_BUCKETS = 24
Gaps: Any = ctypes.c_uint64 * GAP_BUCKETS  # sectors, by the number of bits in the time since their last use


@record
class BasicBlock(Record):
    """What is known of a basic block before it runs."""

    first_access: int
    accesses: int
    cycles: int  # see costs.CriticalPath


@record
class Access(Record):
    """What is known of an access before it runs."""

    space: int
    region: int
    words: int  # a bit for each 4 bytes of one access
    writes: int
    atomic: int
    wait: int  # see costs.CriticalPath, as a bit
    width: int
    joined_width: int  # with the loads that ptxas folds into this one
    merge: int  # an atomics.Merge
    merge_cycles: int


@record
class BasicBlockCounts(Record):
    """A basic block's counts. `on_path` has, for each phase, only the executions of the warp that makes most."""

    executions: int
    lanes: int
    on_path: int
    phase: int  # this and the rest serve to count those
    turn: int
    at_phase_start: int
    by_this_warp: int


@record
class AccessCounts(Record):
    """An access's counts. `least_` is what the same words would cost side by side, and `cycles` is the time in L1."""

    requests: int
    sectors: int
    least_sectors: int
    global_cycles: int
    global_one_cycle: int  # requests of a single cycle
    l2_sectors: int
    l2_lines: int  # that those lie in
    sectors_fetched: int  # those that a read is the first in the launch to touch
    array_bytes: int  # of the allocation that it last went to
    same_across: int  # this and the next: see counting_run._count_sharing
    same_down: int
    atomics: int
    atomic_updates: int  # what is left of those once lanes are merged
    atomic_passes: int  # through a sector in L2, which updates each of its words once in a pass
    merges: int  # requests whose lanes are merged by extra instructions
    hottest: int  # this and the next: as in Totals, for this access alone
    hottest_across: int
    shared_atomics: int
    pattern: int  # this and the next four: the last request to shared memory, and how often it has come again since
    repeats: int
    last_passes: int
    last_least_passes: int
    last_cycles: int
    shared_requests: int
    shared_passes: int
    least_passes: int
    shared_cycles: int
    shared_one_cycle: int
    local_requests: int  # their time in L1 is in `global_cycles`
    local_lines: int
    local_sectors: int  # of one word for each lane
    constant_requests: int
    constant_passes: int
    on_path: int  # this and the rest: as in BasicBlockCounts, for the requests that go on to L2
    phase: int
    turn: int
    at_phase_start: int
    by_this_warp: int


@record
class Totals(Record):
    """The counts that do not belong to a line. A critical path has cycles, and misses of L1."""

    sectors_touched: int
    sectors_written: int
    pairs_fetched: int  # of sectors, as DRAM delivers them
    sectors_read_first: int  # those that a read is the first in its block to touch
    time_in_blocks: int  # this and the next three: see reuse.py
    ticks: int
    gaps_in_block: Gaps
    gaps_between_blocks: Gaps
    hottest: int  # the most atomic updates of one address
    hottest_across: int  # the same, of addresses that more than one block updates
    path_cycles: int  # summed over the blocks
    path_misses: int
    longest_cycles: int
    longest_misses: int


@record
class Example(Record):
    """A access's most wasteful request so far. Its ADDRESSES follow."""

    rank: int
    lanes: int
    shared: int
    region: int
    start: int  # the address of the region's first element
    block: int
    warp: int


@record
class Tables(Record):
    """`counts` has `size` bytes: Totals, then basic_block_counts, then access_counts. A launch clears them."""

    basic_blocks: int
    accesses: int
    counts: int
    size: int
    basic_block_counts: int
    access_counts: int
    examples: int
    has_atomics: int


EXAMPLE_SIZE = ctypes.sizeof(Example) + ADDRESSES


@cache
def record_dtype(layout: type[Record], number: type = np.int64) -> np.dtype:
    """Return a NumPy structured dtype with a ctypes record's fields, each of the type `number`."""
    return np.dtype([(name, number, np.dtype(kind).shape) for name, kind, *_ in layout._fields_])


def space_of(program: Program, site: Site) -> int:
    """Return the memory that an access reaches, such as GLOBAL, or EITHER if that is known only at run time.

    Return 0 if it is not counted. Local and constant memory count only in optimised code, and a constant at a fixed
    address is an instruction's operand.
    """
    assert site.origin is not None
    spaces = {"global", "shared", "local", "const", "param"}.intersection(site.step.mods)
    if not spaces and not site.origin.loose:
        spaces = {program.regions[number].space for number in site.origin.regions}
    if len(spaces) != 1:
        return EITHER
    if program.for_counts and "local" in site.step.mods:
        return LOCAL
    if program.for_counts and "const" in site.step.mods and isinstance(site.step.ins[0], Reg):
        return CONSTANT
    return {"global": GLOBAL, "shared": SHARED}.get(spaces.pop(), 0)


def followed_sites(program: Program, block: Block) -> list[Site]:
    """Return the loads, stores and atomics of a basic block that the profiler counts."""
    sites = (program.site(step) for step in block.code if step.op in ACCESSES)
    return [site for site in sites if space_of(program, site)]


def _is_step(step: Instruction) -> bool:
    """Return True if tally() counts an instruction: all but the copies and plain jumps that only -G code has."""
    return step.op not in ("mov", "cvta", "require") and not (step.op == "bra" and len(step.ins) == 1)


class _Description:
    """What no launch changes: each access's site, the BasicBlock and Access records, and the steps for tally()."""

    def __init__(self, program: Program, gpu: Gpu) -> None:
        """Build the tables of a kernel's basic blocks and memory accesses, with their costs on a GPU."""
        self.sites = [site for block in program.flow.blocks for site in followed_sites(program, block)]
        self.static_costs = known = StaticCosts(program, gpu, self.sites)
        basic_blocks, first = [], 0
        for block, cycles in zip(program.flow.blocks, known.cycles, strict=True):
            count = len(followed_sites(program, block))
            basic_blocks.append((first, count, cycles))
            first += count
        self.basic_blocks = np.array(basic_blocks, record_dtype(BasicBlock))
        accesses = b"".join(bytes(_access(program, site, known)) for site in self.sites)
        self.accesses = np.frombuffer(accesses, record_dtype(Access))
        self.steps = np.array([sum(map(_is_step, block.code)) for block in program.flow.blocks])


def _access(program: Program, site: Site, known: StaticCosts) -> Access:
    """Return the fixed facts of a memory instruction that the counting code needs, such as its space and width."""
    atomic = known.atomics.get(id(site.step), Atomic(waits=True))
    return Access(
        space=space_of(program, site),
        region=UNKNOWN if site.origin is None or site.origin.only is None else site.origin.only,
        words=(1 << -(-site.width // 4)) - 1,
        writes=site.writes,
        atomic=site.writes and site.reads,
        wait=1 << min(known.waits.get(id(site.step), 0), 62),
        width=site.width,
        joined_width=max(site.width, known.machine.widths.get(id(site.step), 0)),
        merge=atomic.merge,
        merge_cycles=costs.merge_cycles(atomic),
    )


_described = lru_cache(maxsize=32)(_Description)


class WarpCounts:
    """One program's tables. After a launch that was given `address`, `last` holds its counts.

    `gpu` matters only to an optimised program, which ptxas compiles differently for each architecture.
    """

    def __init__(self, program: Program, gpu: Gpu = GPUS["T4"]) -> None:
        """Allocate the counters that a profiled launch of this kernel fills, for each basic block and each access."""
        self.program, known = program, _described(program, gpu)
        self.sites, self.steps, self.static_costs = known.sites, known.steps, known.static_costs
        self._basic_blocks, self._accesses = known.basic_blocks, known.accesses
        self.last = np.zeros((), self.dtype(np.int64))
        self.examples = np.zeros(
            len(self._accesses), [("head", record_dtype(Example)), ("addresses", np.int64, (WARP,))]
        )
        counts, basic_blocks_end = self.last.ctypes.data, ctypes.sizeof(Totals) + self.last["basic_blocks"].nbytes
        self._record = Tables(
            basic_blocks=self._basic_blocks.ctypes.data,
            accesses=self._accesses.ctypes.data,
            counts=counts,
            size=self.last.nbytes,
            basic_block_counts=counts + ctypes.sizeof(Totals),
            access_counts=counts + basic_blocks_end,
            examples=self.examples.ctypes.data,
            has_atomics=int(self._accesses["atomic"].any()),
        )
        self.address = ctypes.addressof(self._record)

    def dtype(self, number: type) -> np.dtype:
        """Return the NumPy type of a launch's counts, each of them a `number`."""
        return np.dtype(
            [
                ("totals", record_dtype(Totals, number)),
                ("basic_blocks", record_dtype(BasicBlockCounts, number), (len(self._basic_blocks),)),
                ("accesses", record_dtype(AccessCounts, number), (len(self._accesses),)),
            ]
        )


def running_tables(code: Code) -> Fields:
    """Return a handle by which generated code finds the running kernel's counter tables."""
    return Tables.at(state(code).tables)
