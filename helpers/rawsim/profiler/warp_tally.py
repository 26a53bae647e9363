"""Count sectors and idle lanes for `tally(warps=True)`, in the launch itself and so on the -G code."""

from rawsim.layout import STATE, WARP
from rawsim.profiler.counter_tables import WarpCounts
from rawsim.profiler.visits import Visits
from rawsim.runtime.launcher import Launcher
from rawsim.settings import Tally


class WarpTally:
    """The counter that a Launcher calls before and after each launch."""

    hooks: tuple[type, ...] = (Visits,)

    def __init__(self) -> None:
        """Start with no counter tables. Each kernel gets its own at its first launch."""
        self._tables: dict[Launcher, WarpCounts] = {}

    def before_launch(self, launcher: Launcher) -> None:
        """Make the next launch count its sectors and lanes into this kernel's counter tables, created if need be."""
        if launcher not in self._tables:
            self._tables[launcher] = WarpCounts(launcher.program)
        STATE.tables = self._tables[launcher].address

    def after_launch(self, launcher: Launcher, tallies: tuple[Tally, ...]) -> None:
        """Add the launch's counts to the tallies."""
        tables = self._tables[launcher]
        counts, steps = tables.last, tables.steps
        for each in tallies:
            each.sectors += int(counts["accesses"]["sectors"].sum())
            each.lane_steps += int(counts["basic_blocks"]["lanes"] @ steps)
            each.warp_steps += int(counts["basic_blocks"]["executions"] @ steps) * WARP
