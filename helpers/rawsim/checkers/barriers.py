"""Notice when a block's threads did not all come to the same barrier for the same time."""

import numpy as np

from rawsim.analysis.divergence import DEEPEST, FIELD_BITS
from rawsim.analysis.flow import is_block_barrier, reachable
from rawsim.analysis.program import Program
from rawsim.checkers.findings import report
from rawsim.checkers.hooks import Build, Hooks, Request, Running
from rawsim.ir import I8, I32, Code, Fields, Value
from rawsim.layout import THREADS, TICK, UNKNOWN, WARP, Fault, routine, setup, state, thread_at, warp_at


class Barriers(Hooks):
    """The hooks that keep each thread's last store, with its `position` then (see analysis/divergence.py)."""

    def __init__(self, running: Running) -> None:
        """Find the basic blocks from which a thread can finish with no further barrier. Their stores are recorded."""
        super().__init__(running)
        ends = [block for block in self.program.flow.blocks if not block.successors]
        # Only a store from which a thread can finish with no further barrier can be its last since one.
        self._final = reachable(
            ends, lambda block: (b for b in block.predecessors if not (b.pauses and is_block_barrier(b.code[-1])))
        )

    @staticmethod
    def wanted(program: Program, build: Build) -> bool:
        """Return True if divergent barriers must be looked for: the kernel has a barrier, and is not optimised PTX."""
        return bool(program.divergence.after) and not program.for_counts

    def request(self, request: Request) -> None:
        """Emit code that records a global or shared store, to catch a thread that skips a barrier and then writes."""
        code, running = self.code, self.running
        if not request.site.writes or running.block not in self._final:
            return
        if (lanes := request.lanes_in("global", "shared")) is not None:
            note_store(code, running.first, lanes, request.site.number, running.rounds.position(running.block))


@routine
def note_store(code: Code, first: Value, lanes: Value, site: Value, position: Value) -> None:
    """Emit the routine that records the instruction and loop counts of a store, as the last one of each of `lanes`.

    Their warp starts at thread `first`.
    """
    threads, active = thread_at(code, first), lanes.resize(32).unpacked()
    code.store_where(threads.place("last_store"), state(code).epoch_start | site, active)
    code.store_where(threads.place("last_position"), position, active)


def forget_times() -> None:
    """Zero the time of each thread's last store, before the simulator's clock is rewound."""
    THREADS.last_store[:] = [0] * len(THREADS.last_store)


def after_barriers_table(program: Program) -> np.ndarray:
    """Build the table that says which stores come after each barrier, for the check of skipped barriers.

    It starts with a 32-bit offset for each site, which for a barrier leads to its row of bytes. There, a store after
    the barrier has 1 + the number of loops that hold both, and any other site has 0.
    """
    count, divergence = len(program.sites), program.divergence
    table = np.zeros(count * (4 + len(divergence.after)), np.uint8)
    for row, (barrier, later) in enumerate(divergence.after.items(), start=4):
        table[: 4 * count].view(np.uint32)[program.site(barrier.code[-1]).number] = row * count
        for block in later:
            for store in (step for step in block.code if step.op in ("st", "atom", "red")):
                table[row * count + program.site(store).number] = 1 + min(divergence.depth(barrier, block), DEEPEST)
    return table


def check_arrivals(code: Code, leader: Fields) -> None:
    """Emit code that reports each thread that is at another barrier than `leader`, or skipped it and wrote memory.

    It runs when every thread has finished or waits at a barrier, and `leader` is the first that waits.
    """
    run = setup(code)
    row = run.after_barriers + code.load(run.after_barriers + leader.site * 4, I32).resize(64)
    with code.count(0, run.threads) as number:
        thread = thread_at(code, number)
        finished = ~(warp_at(code, number // WARP).alive >> number % WARP).resize(1)
        with code.when(~finished & (thread.site.ne(leader.site) | thread.position.ne(leader.position))):
            report(code, Fault.DIVERGENT, leader.site, thread, UNKNOWN, thread.site, leader.number)
        # To return early is legal. To go round the barrier and carry on with the work behind it is not.
        with code.when(finished & (thread.last_store >= state(code).epoch_start)):
            store = thread.last_store % TICK
            loops = code.load(row + store, I8).resize(64)
            with code.when(loops.ne(0)):
                inner = code.value(63) - (loops - 1) * FIELD_BITS
                with code.when(thread.last_position >> inner >= leader.position >> inner):
                    report(code, Fault.SKIPPED, leader.site, thread, UNKNOWN, store, leader.number)
