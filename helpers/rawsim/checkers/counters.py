"""Count threads and bytes for tally()."""

from rawsim.analysis.program import Program
from rawsim.checkers.hooks import Build, Hooks, Request, Running
from rawsim.layout import state


class Counters(Hooks):
    """The hooks that count busy threads, and the bytes of global memory that they use."""

    def __init__(self, running: Running) -> None:
        """Emit the launch's counters of busy threads and of bytes read and written, each starting at 0."""
        super().__init__(running)
        self._counts = {name: self.code.variable(0) for name in ("busy_threads", "bytes_read", "bytes_written")}

    @staticmethod
    def wanted(program: Program, build: Build) -> bool:
        """Return True if the kernel is built to count threads and bytes for tally()."""
        return build.tallying

    def start_warp(self) -> None:
        """Emit code that clears the warp's mask of the lanes that have touched global or shared memory."""
        self.running.warp.busy = 0

    def request(self, request: Request) -> None:
        """Emit code that counts an access's bytes of global memory, and notes the lanes that touch global or shared."""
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
        """Emit code that counts the finishing lanes that have touched global or shared memory."""
        busy = self.running.warp.busy & self.running.lanes.resize(64)
        self._counts["busy_threads"].add(busy.intrinsic("ctpop"))

    def end_launch(self) -> None:
        """Emit code that adds the counts of busy threads and of bytes to the launch's State, for Python to read."""
        now = state(self.code)
        for name, count in self._counts.items():
            setattr(now, name, getattr(now, name) + count.get())
