"""Notice when the lanes that meet in a warp function are not making the same call.

Since Volta, a lane waits until all the lanes of its mask come to the same function with the same mask, on any line. So
a lane that skips a call does not always hang. Its next call is paired with the one that it skipped, and the values are
wrong. To tell, each arrival gets a number, `call`, made of its site and the rounds of the loops around it:

    one site, two rounds        a fault: the lane that is ahead skipped a call
    two sites                   legal, as in the two branches of an `if`, unless one lane later comes to the very call
                                that the other was making. Then the other had skipped the first

__syncwarp() passes no value, so any two of its calls may meet.
"""

from rawsim import layout
from rawsim.analysis.program import Program
from rawsim.checkers.findings import report
from rawsim.checkers.hooks import Build, Hooks
from rawsim.ir import Code, Fields, Value
from rawsim.layout import LANE_WORDS, UNKNOWN, Fault, Warp, routine, thread_at


class WarpCalls(Hooks):
    """The hook that clears what the lanes remember of their calls."""

    @staticmethod
    def wanted(program: Program, build: Build) -> bool:
        """Return True if the kernel has a shuffle, a vote or another warp function, whose calls must be checked."""
        return program.has_warp_operations

    def start_warp(self) -> None:
        """Emit code that clears a starting warp's record of which lanes have met in warp functions."""
        self.running.warp.unsettled = 0
        for name in ("ahead_call", "group"):
            self.code.fill(self.running.column_place(name), 0, LANE_WORDS)


def describe(thread: Fields) -> Value:
    """Emit code that packs a thread's number, the site at which it waits and its mask into one word, for a finding."""
    return thread.number | thread.site << 16 | thread.mask << 32


@routine
def check_calls(code: Code, address: Value, group: Value) -> None:
    """Emit the routine that reports a lane of `group` that has skipped a shuffle or a vote which the others made."""
    warp = Warp.at(address)
    first = warp.first
    with code.each_bit(group) as lane:
        me = thread_at(code, first + lane)
        with code.when(me.ahead_call.ne(0) & me.ahead_call.eq(me.call)):
            report(code, Fault.SKIPPED_CALL, me.behind_site, me, UNKNOWN, me.mask, me.ahead_lane)
            me.ahead_call = 0
    with code.each_bit(group) as lane:
        me, differing = thread_at(code, first + lane), code.variable(0)
        with code.each_bit(group) as other_lane:
            other = thread_at(code, first + other_lane)
            differing.add((other.call.ne(me.call) & other.call.ne(0) & me.call.ne(0)).resize(64) << other_lane)
        with code.when(differing.get().eq(0) & (group >> me.ahead_lane % layout.WARP).resize(1)):
            me.ahead_call = 0  # the two are in step again
        with code.when(differing.get().ne(0)):
            other = thread_at(code, first + differing.get().lowest_bit())
            with code.when(other.site.eq(me.site)):
                report(code, Fault.SKIPPED_CALL, me.site, me, UNKNOWN, me.mask, describe(other))
            with code.when(other.site.ne(me.site) & me.ahead_call.eq(0)):
                me.ahead_call, me.ahead_lane, me.behind_site = other.call, describe(other), me.site
                warp.unsettled = 1
