"""Put a divergent barrier into words."""

from rawsim.errors import KernelError
from rawsim.layout import Fault
from rawsim.reports.recorded_fault import RecordedFault
from rawsim.reports.skipped_barriers import explain_skips
from rawsim.wording import position

_BARRIER_RULE = (
    "Every thread of a block must come to the same __syncthreads(), the same number of times. On a GPU this can "
    "hang, or give wrong numbers."
)


def divergent(fault: RecordedFault) -> KernelError:
    """Return the error for a __syncthreads() that only some threads of a block came to."""
    launch, site = fault.launch, fault.launch.program.sites[fault.record.pointer]
    waiter, stray = fault.seen(thread=fault.record.other), fault.seen(site)
    if fault.kind == Fault.SKIPPED:
        elsewhere = f"went past it, and wrote to memory on {fault.line(stray.line)}"
    elif site is fault.site:
        elsewhere = "came to it in another round of the loop"
    else:
        elsewhere = f"waited at the one on {fault.line(stray.line)}"
    story = (
        f"While {launch.who(waiter)} waited on {fault.line(waiter.line)}, thread "
        f"{position(stray.thread, launch.block)} {elsewhere}.{fault.others}"
    )
    headline = f"Divergent barrier: only some threads of {fault.kernel} came to this __syncthreads()."
    ways = explain_skips(launch.program.flow, launch.source, [fault.site.step, site.step])
    details = story, *ways.values(), _BARRIER_RULE
    return fault.error("barrier", headline, *details, locations=(waiter, stray), other=site, also=tuple(ways))
