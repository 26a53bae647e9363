"""Count each *visit*, which is one warp's execution of a basic block, and hand its requests to requests.py.

A GPU runs a warp's lanes in step, and they wait for each other after an `if` and after a loop. So does the simulator:

    for (k = 0; k < n; k++)     lane 0 has n = 2, and lane 1 has n = 1
        sum += x[k];            two visits: lanes 0 and 1 in round 0, and lane 0 alone in round 1
"""

from rawsim.analysis.flow import Block
from rawsim.checkers.hooks import Hooks, Request, Running
from rawsim.layout import WARP
from rawsim.profiler import critical_path, local_and_constant, requests
from rawsim.profiler.counter_tables import CONSTANT, LOCAL, AccessCounts, followed_sites, running_tables, space_of
from rawsim.profiler.global_requests import count_spaced


class Visits(Hooks):
    """The hooks that count which lanes run each basic block together, and what they ask of memory."""

    def __init__(self, running: Running) -> None:
        """Give numbers to the kernel's basic blocks and accesses, and emit code that zeroes their counters."""
        super().__init__(running)
        blocks = self.program.flow.blocks
        self._numbers = {block: number for number, block in enumerate(blocks)}
        sites = (site for block in blocks for site in followed_sites(self.program, block))
        self._accesses = {site.number: number for number, site in enumerate(sites)}
        self._access_counts = running_tables(self.code).access_counts
        requests.begin_counts(self.code)

    def enter(self, block: Block) -> None:
        """Emit code that counts one execution of a basic block by the running lanes."""
        if block.code:
            critical_path.count_visit(self.code, self._numbers[block], self.running.lanes)

    def request(self, request: Request) -> None:
        """Emit code that counts what an access asks of memory, such as its sectors or its bank conflicts."""
        if request.site.number not in self._accesses:
            return
        code, running, site = self.code, self.running, request.site
        number, done = self._accesses[site.number], code.label()
        counts = AccessCounts.at(self._access_counts, number)
        if (space := space_of(self.program, site)) in (LOCAL, CONSTANT):
            local_and_constant.count(request, space, number, counts, running.lanes)
            return
        # A request to shared memory costs what its site's last did, if it has only moved along the banks.
        plain = self.program.spaces(site) == {"shared"} and not (site.reads and site.writes)
        if plain and (pattern := request.pattern()) is not None:
            with code.when(counts.pattern.eq(pattern), likely=True):
                counts.repeats += 1
                code.jump(done)
            counts.pattern = pattern
        if self.program.spaces(site) == {"global"} and not site.atomic and (spacing := request.spacing()):
            first, across, down, row = spacing
            rows = running.lanes.resize(64) | row << WARP
            counted = count_spaced(code, number, first, across, down, rows, running.first // WARP)
            code.jump_if(counted.ne(0), done, likely=True)
        requests.count_request(code, number, request.addresses(), running.lanes, running.first // WARP)
        code.place(done)

    def end_warp_turn(self) -> None:
        """Emit code that adds the cycles of the warp that has just stopped to its block's critical path."""
        critical_path.end_turn(self.code)

    def start_block(self) -> None:
        """Emit code that adds the previous thread block's critical path to the totals."""
        critical_path.end_block(self.code)

    def end_launch(self) -> None:
        """Emit code that completes the counts, and adds the last thread block's critical path to the totals."""
        requests.end_counts(self.code, len(self._accesses))
        critical_path.end_block(self.code)
