"""Every checker and counter, in the order in which their hooks run.

Those that may send an inline access to the slow path come first, so that the others count it once. The profiler hands
in its own hooks through `Build.extra_hooks`, and those run last.
"""

from rawsim.checkers.barriers import Barriers
from rawsim.checkers.counters import Counters
from rawsim.checkers.hooks import Hooks
from rawsim.checkers.races import Races
from rawsim.checkers.tracing import Tracing
from rawsim.checkers.unwritten import Unwritten
from rawsim.checkers.warp_calls import WarpCalls

ROSTER: tuple[type[Hooks], ...] = (Unwritten, Races, Barriers, WarpCalls, Counters, Tracing)
