"""Count threads and bytes for tally()."""

from rawsim.analysis.program import Program
from rawsim.checkers.hooks import Build, Hooks, Request, Running
from rawsim.layout import state


class Counters(Hooks):
    """The hooks that count busy threads, and the bytes of global memory that they use."""

    def __init__(self, running: Running) -> None:
        super().__init__(running)
        self._counts = {name: self.code.variable(0) for name in ("busy_threads", "bytes_read", "bytes_written")}

    @staticmethod
    def wanted(program: Program, build: Build) -> bool:
        """Return True if a tally is open."""
        return build.tallying

    def start_warp(self) -> None:
        """Note that no lane has touched memory yet."""
        self.running.warp.busy = 0

    def request(self, request: Request) -> None:
        """Count the bytes, and note the lanes that touch global or shared memory."""
        site = request.site
        if (lanes := request.lanes_in("global", "shared")) is not None:
            self.running.warp.busy |= lanes.resize(64)
        if (lanes := request.lanes_in("global")) is not None:
            size = lanes.intrinsic("ctpop").resize(64) * site.width
            if site.reads:
                self._counts["bytes_read"].add(size)
            if site.writes:
                self._counts["bytes_written"].add(size)

    def finish_lanes(self) -> None:
        """Count those that were busy."""
        busy = self.running.warp.busy & self.running.lanes.resize(64)
        self._counts["busy_threads"].add(busy.intrinsic("ctpop"))

    def end_launch(self) -> None:
        """Leave the counts in the State."""
        now = state(self.code)
        for name, count in self._counts.items():
            setattr(now, name, getattr(now, name) + count.get())
