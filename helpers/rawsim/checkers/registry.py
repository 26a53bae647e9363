"""Every checker and counter, in the order in which their hooks run.

The profiler hands in its own hooks through `Build.extra_hooks`, and those run last.
"""

from rawsim.checkers.barriers import Barriers
from rawsim.checkers.counters import Counters
from rawsim.checkers.hooks import Hooks
from rawsim.checkers.races import Races
from rawsim.checkers.tracing import Tracing
from rawsim.checkers.unwritten import Unwritten
from rawsim.checkers.warp_calls import WarpCalls

CHECKERS: tuple[type[Hooks], ...] = (Unwritten, Races, Barriers, WarpCalls, Counters, Tracing)
