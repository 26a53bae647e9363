"""The records in which visits.py and requests.py count, and Python's view of them.

A *piece* is a block of the flow graph: straight-line code. A *row* is one of its sites that may reach global or shared
memory.
"""

import ctypes
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from rawsim.analysis.flow import Block
from rawsim.analysis.program import Program
from rawsim.analysis.sites import ACCESSES, Site
from rawsim.layout import UNKNOWN, WARP, Record, record
from rawsim.profiler import costs
from rawsim.profiler.atomics import Atomic, compiled_atomics
from rawsim.ptx.syntax import Instruction

ADDRESSES = 8 * WARP  # bytes: one for each lane
GLOBAL, SHARED, EITHER = 1, 2, 3


@record
class Visit(Record):
    """The ADDRESSES of each row of its piece follow."""

    lanes: int
    piece: int
    next: int
    padding: int


@record
class Piece(Record):
    first_row: int
    rows: int
    cycles: int  # see costs.Chain


@record
class Row(Record):
    space: int
    region: int
    words: int  # a bit for each 4 bytes of one access
    writes: int
    atomic: int
    wait: int  # see costs.Chain, as a bit
    width: int
    joined_width: int  # with the loads that ptxas folds into this one
    merge: int  # an atomics.Merge
    merge_cycles: int


@record
class PieceCounts(Record):
    """`on_chain` counts, from each barrier to the next, only the visits of the warp that makes most."""

    visits: int
    lanes: int
    on_chain: int
    stretch: int  # this and the rest serve to count those
    turn: int
    at_stretch_start: int
    by_this_warp: int


@record
class RowCounts(Record):
    """`least_` is what the same words would cost side by side. A request keeps L1 busy for some `cycles`."""

    requests: int
    sectors: int
    least_sectors: int
    global_cycles: int
    global_quick: int  # requests of a single cycle
    l2_sectors: int
    sectors_fetched: int  # those that a read is the first in the launch to touch
    atomics: int
    atomic_updates: int  # what is left of those once lanes are merged
    merges: int  # requests whose lanes are merged by extra instructions
    hottest: int  # this and the next: as in Totals, for this row alone
    hottest_across: int
    shared_requests: int
    shared_passes: int
    least_passes: int
    shared_cycles: int
    shared_quick: int
    on_chain: int  # this and the rest: as in PieceCounts, for the requests that go on to L2
    stretch: int
    turn: int
    at_stretch_start: int
    by_this_warp: int


@record
class Totals(Record):
    """What does not belong to a line. A chain is a block's slowest way from start to end: cycles, and misses of L1."""

    sectors_touched: int
    sectors_written: int
    hottest: int  # the most atomic updates of one address
    hottest_across: int  # the same, of addresses that more than one block updates
    chain_cycles: int  # summed over the blocks
    chain_misses: int
    longest_cycles: int
    longest_misses: int


@record
class Example(Record):
    """A row's most wasteful request so far. Its ADDRESSES follow."""

    rank: int
    lanes: int
    shared: int
    region: int
    start: int  # the address of the region's first element
    block: int
    warp: int


@record
class Tables(Record):
    """`counts` has `size` bytes: Totals, then the piece_counts, then the row_counts. A launch starts them at 0."""

    pieces: int
    rows: int
    counts: int
    size: int
    piece_counts: int
    row_counts: int
    examples: int
    has_atomics: int


EXAMPLE_SIZE = ctypes.sizeof(Example) + ADDRESSES


@cache
def record_dtype(layout: type[Record], number: type = np.int64) -> np.dtype:
    return np.dtype([(field[0], number) for field in layout._fields_])


def _space(program: Program, site: Site) -> int:
    """GLOBAL, SHARED, EITHER if that or another space shows only in the address, or 0 for another space."""
    assert site.origin is not None
    spaces = {"global", "shared", "local", "const", "param"}.intersection(site.step.mods)
    if not spaces and not site.origin.loose:
        spaces = {program.regions[number].space for number in site.origin.regions}
    if len(spaces) == 1:
        return {"global": GLOBAL, "shared": SHARED}.get(spaces.pop(), 0)
    return EITHER


def followed_sites(program: Program, block: Block) -> list[Site]:
    sites = (program.site(step) for step in block.code if step.op in ACCESSES)
    return [site for site in sites if _space(program, site)]


def _is_step(step: Instruction) -> bool:
    """-G writes copies and plain jumps that a GPU would not run, and makes even `same ? 3 : -3` out of them."""
    return step.op not in ("mov", "cvta", "require") and not (step.op == "bra" and len(step.ins) == 1)


@dataclass(frozen=True)
class Prices:
    """A costs.Work for a visit to each of the `pieces`, and for each row when it `merges` its lanes.

    `repeats` is how many times a row's request is really made: 0 if it is folded into another, and 2 if it spins.
    """

    pieces: np.ndarray
    merges: np.ndarray
    repeats: np.ndarray


class _Description:
    """What no launch changes: the site of each row, each Piece, each Row, and the steps of each piece for tally()."""

    def __init__(self, program: Program, architecture: int) -> None:
        blocks, self.atomics = program.flow.blocks, compiled_atomics(program, architecture)
        self.joined, widths = costs.joined_loads(blocks) if program.for_counts else (set(), {})
        self.sites: list[Site] = []
        pieces, rows, merges, repeats = [], [], [], []
        for block in blocks:
            sites, chain = followed_sites(program, block), costs.chain(block, self.atomics)
            pieces.append((len(self.sites), len(sites), chain.cycles))
            self.sites += sites
            for site in sites:
                atomic = self.atomics.get(id(site.step), Atomic(waits=True))
                row = Row(
                    space=_space(program, site),
                    region=UNKNOWN if site.origin is None or site.origin.only is None else site.origin.only,
                    words=(1 << -(-site.width // 4)) - 1,
                    writes=site.writes,
                    atomic=site.writes and site.reads,
                    wait=1 << min(chain.waits.get(id(site.step), 0), 62),
                    width=site.width,
                    joined_width=max(site.width, widths.get(id(site.step), 0)),
                    merge=atomic.merge,
                    merge_cycles=costs.merge_cycles(atomic),
                )
                rows.append(bytes(row))
                merges.append(costs.total_work(atomic.extra))
                repeats.append(0 if id(site.step) in self.joined else 2 if atomic.spins else 1)
        self.pieces, self.rows = np.array(pieces, record_dtype(Piece)), np.frombuffer(b"".join(rows), record_dtype(Row))
        self.steps = np.array([sum(map(_is_step, block.code)) for block in blocks])
        work = [costs.total_work(step for step in block.code if id(step) not in self.joined) for block in blocks]
        self.prices = Prices(np.array(work), np.reshape(merges, (-1, len(costs.Work._fields))), np.array(repeats))


_described = lru_cache(maxsize=32)(_Description)


class WarpCounts:
    """One program's tables. After a launch that was given `address`, `last` holds its counts.

    `architecture` matters only to an optimised program, whose atomics ptxas compiles differently for each.
    """

    def __init__(self, program: Program, architecture: int = 0) -> None:
        self.program, known = program, _described(program, architecture)
        self.sites, self.steps, self.prices = known.sites, known.steps, known.prices
        self.atomics, self.joined, self._pieces, self._rows = known.atomics, known.joined, known.pieces, known.rows
        self.last = np.zeros((), self.dtype(np.int64))
        self.examples = np.zeros(len(self._rows), [("head", record_dtype(Example)), ("addresses", np.int64, (WARP,))])
        counts, pieces_end = self.last.ctypes.data, ctypes.sizeof(Totals) + self.last["pieces"].nbytes
        self._record = Tables(
            pieces=self._pieces.ctypes.data,
            rows=self._rows.ctypes.data,
            counts=counts,
            size=self.last.nbytes,
            piece_counts=counts + ctypes.sizeof(Totals),
            row_counts=counts + pieces_end,
            examples=self.examples.ctypes.data,
            has_atomics=int(self._rows["atomic"].any()),
        )
        self.address = ctypes.addressof(self._record)

    def dtype(self, number: type) -> np.dtype:
        """That of a launch's counts, each of them a `number`."""
        return np.dtype(
            [
                ("totals", record_dtype(Totals, number)),
                ("pieces", record_dtype(PieceCounts, number), (len(self._pieces),)),
                ("rows", record_dtype(RowCounts, number), (len(self._rows),)),
            ]
        )
