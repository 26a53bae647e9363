"""Put the lanes of a warp back together, though they run one after another here.

A GPU runs a warp's lanes in step, and they wait for each other after an `if` and after a loop. So lanes run a basic
block together if they are in the same round of every loop around it. One such execution is a *visit*:

    for (k = 0; k < n; k++)     lane 0 has n = 2, and lane 1 has n = 1
        sum += x[k];            two visits: lanes 0 and 1 in round 0, and lane 0 alone in round 1

A *round* is a record with a word for each basic block directly in its loop, which leads to the visit, and a word for
each inner loop or call, which leads to its first round. The first lane to come makes a record, and the others find it.
Each leaves its bit and its addresses in the visit. When the warp's turn ends, requests.py counts the visits.
"""

import ctypes

from rawsim.analysis.flow import Block, loops
from rawsim.analysis.sites import Site
from rawsim.checkers.hooks import Hooks, Running
from rawsim.ir import Code, Value
from rawsim.layout import WARP, Record, counting_routine, record, state
from rawsim.profiler import pool, requests
from rawsim.profiler.tables import ADDRESSES, BasicBlock, Tables, Visit, followed_sites

MOST_BYTES = 1 << 30  # for one warp, from one barrier to the next
_POOL = pool.Pool(most=MOST_BYTES // pool.CHUNK)
_OUTER, _NEXT = 0, 8  # the first two words of a round

Nest = tuple[Block, ...]  # the first blocks of the loops around some code, outermost first


@record
class _Turn(Record):
    """One warp's turn. Its visits are linked in the order in which they were made."""

    number: int
    root: int  # the round that stands for the kernel itself
    first: int
    link: int  # where the address of the next visit goes


_TURN = _Turn(number=1)


class Visits(Hooks):
    """The hooks that record which lanes run each basic block together."""

    def __init__(self, running: Running) -> None:
        super().__init__(running)
        code, blocks = self.code, self.program.flow.blocks
        bodies = loops(self.program.flow)
        heads = sorted(bodies, key=lambda head: -len(bodies[head]))
        self._nests = {block: tuple(head for head in heads if block in bodies[head]) for block in blocks}
        self._numbers = {block: number for number, block in enumerate(blocks)}
        self._words: dict[Nest, dict[object, int]] = {}
        for block, nest in self._nests.items():
            self._add_word(nest, block)
            if block.pauses and block.code[-1].op == "call":
                self._add_word(nest, ("call", block))
            for depth, head in enumerate(nest):
                self._add_word(nest[:depth], ("loop", head))
        self._accesses = {
            site.number: access for block in blocks for access, site in enumerate(followed_sites(self.program, block))
        }
        self._turn = _Turn.at(code.address_of(_TURN))
        self._round, self._visit = code.variable(zeroed=True), code.variable(zeroed=True)
        requests.begin_counts(code)
        start_warp_turn(code)

    def _add_word(self, nest: Nest, key: object) -> None:
        words = self._words.setdefault(nest, {})
        words.setdefault(key, _NEXT + 8 * (1 + len(words)))

    def _move(self, link: Value, outer: Value | int, nest: Nest) -> None:
        """Go to the round of `nest` whose address is at `link`, making it if this lane is the first there."""
        code = self.code
        self._round.set(code.load(link))
        with code.when(self._round.get().eq(0), likely=False):
            self._round.set(new_round(code, link, outer, _NEXT + 8 * (1 + len(self._words[nest]))))
            code.jump_if(self._round.get().eq(0), self.running.stop, likely=False)

    def _go_in(self, nest: Nest, depth: int) -> None:
        """From a round of `nest[:depth]` to the first round of each further loop."""
        for level in range(depth, len(nest)):
            here = self._round.get()
            self._move(here + self._words[nest[:level]]["loop", nest[level]], here, nest[: level + 1])

    def start_turn(self) -> None:
        """Work out the lane's bit, and its place among a visit's addresses."""
        lane = self.running.number % WARP
        self._bit, self._column = self.code.value(1) << lane, lane * 8 + ctypes.sizeof(Visit)

    def start_thread(self) -> None:
        """Go to the round that stands for the kernel itself."""
        self._move(self._turn.place("root"), 0, ())

    def enter(self, block: Block) -> None:
        """Join this round's visit to the basic block, making it if this lane is the first."""
        code = self.code
        if block.code:
            link = self._round.get() + self._words[self._nests[block]][block]
            self._visit.set(code.load(link))
            with code.when(self._visit.get().eq(0), likely=False):
                self._visit.set(new_visit(code, link, self._numbers[block]))
                code.jump_if(self._visit.get().eq(0), self.running.stop, likely=False)
            Visit.at(self._visit.get()).lanes |= self._bit

    def address(self, site: Site, address: Value) -> None:
        """Record the lane's address in the visit."""
        if site.number in self._accesses:
            self.code.store(self._visit.get() + self._column + self._accesses[site.number] * ADDRESSES, address)

    def edge(self, source: Block, target: Block) -> None:
        """Leave, repeat or enter loops, as this edge does."""
        old, new = self._nests[source], self._nests[target]
        looping = (source, target) in self.program.flow.back_edges
        kept = new[: new.index(target) + 1] if looping else new
        depth = max(level for level in range(len(kept) + 1) if old[:level] == kept[:level])
        for _ in old[depth:]:
            self._round.set(self.code.load(self._round.get() + _OUTER))
        if looping:
            self._move(self._round.get() + _NEXT, self.code.load(self._round.get() + _OUTER), new[:depth])
        self._go_in(new, depth)

    def pause(self, block: Block) -> None:
        """Enter a call's round, or remember the thread's."""
        here = self._round.get()
        if block.code[-1].op == "call":
            self._move(here + self._words[self._nests[block]]["call", block], here, ())
        else:
            self.running.thread.round, self.running.thread.turn = here, self._turn.number

    def resume(self, block: Block) -> None:
        """Find the thread's round again. It is gone if the warp's turn ended meanwhile, as it does at a barrier."""
        code, thread, nest = self.code, self.running.thread, self._nests[block]
        if block.code[-1].op == "call":
            inner = self._round.get()
            self._round.set(code.load(inner + _OUTER))
            with code.when(self._round.get().eq(0)):
                self._move(inner + _NEXT, 0, ())
                self._go_in(nest, 0)
        else:
            self._round.set(thread.round)
            with code.when(thread.turn.ne(self._turn.number)):
                self.start_thread()
                self._go_in(nest, 0)

    def end_warp_turn(self) -> None:
        """Count the warp's visits, and forget them."""
        requests.count_visits(self.code, self._turn.first, self.running.number // WARP)
        start_warp_turn(self.code)

    def end_launch(self) -> None:
        """Count the last block's critical path, and free the records."""
        requests.end_block(self.code)
        pool.shrink(self.code, pool.at(self.code, _POOL))

    def start_block(self) -> None:
        """Count the critical path of the block before."""
        requests.end_block(self.code)


@counting_routine
def start_warp_turn(code: Code) -> None:
    """Forget the visits of the warp before."""
    turn = _Turn.at(code.address_of(_TURN))
    turn.number, turn.root, turn.first, turn.link = turn.number + 1, 0, 0, turn.place("first")
    pool.empty(pool.at(code, _POOL))


@counting_routine
def new_round(code: Code, link: Value, outer: Value, size: Value) -> None:
    """Make a round, store its address at `link`, and return it: 0 if there is no room."""
    place = pool.take(code, pool.at(code, _POOL), size + 31 & -32)
    with code.when(place.ne(0), likely=True):
        with code.count(0, size, 32) as start:
            code.fill(place + start, 0, 32)
        code.store(place + _OUTER, outer)
        code.store(link, place)
    code.give(place)


@counting_routine
def new_visit(code: Code, link: Value, basic_block: Value) -> None:
    """Make a visit, store its address at `link`, and return it: 0 if there is no room."""
    turn = _Turn.at(code.address_of(_TURN))
    accesses = BasicBlock.at(Tables.at(state(code).tables).basic_blocks, basic_block).accesses
    visit = Visit.at(pool.take(code, pool.at(code, _POOL), accesses * ADDRESSES + ctypes.sizeof(Visit)))
    with code.when(visit.address.ne(0), likely=True):
        visit.lanes, visit.basic_block, visit.next = 0, basic_block, 0
        code.store(link, visit.address)
        code.store(turn.link, visit.address)
        turn.link = visit.place("next")
    code.give(visit.address)
