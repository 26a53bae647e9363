"""Put a divergent barrier into words."""

from rawsim.errors import KernelError
from rawsim.layout import Fault
from rawsim.reports.recorded_fault import Case
from rawsim.reports.skips import ways_round
from rawsim.wording import position

_BARRIER_RULE = (
    "Every thread of a block must come to the same __syncthreads(), the same number of times. On a GPU this can "
    "hang, or give wrong numbers."
)


def divergent(case: Case) -> KernelError:
    scene, site = case.scene, case.scene.program.sites[case.record.pointer]
    waiter, stray = case.seen(thread=case.record.other), case.seen(site)
    if case.fault == Fault.SKIPPED:
        elsewhere = f"went past it, and wrote to memory on {case.line(stray.line)}"
    elif site is case.site:
        elsewhere = "came to it in another round of the loop"
    else:
        elsewhere = f"waited at the one on {case.line(stray.line)}"
    story = (
        f"While {scene.who(waiter)} waited on {case.line(waiter.line)}, thread {position(stray.thread, scene.block)} "
        f"{elsewhere}.{case.others}"
    )
    headline = f"Divergent barrier: only some threads of {case.kernel} came to this __syncthreads()."
    ways = ways_round(scene.program.flow, scene.source, [case.site.step, site.step])
    details = story, *ways.values(), _BARRIER_RULE
    return case.error("barrier", headline, *details, sightings=(waiter, stray), other=site, also=tuple(ways))
