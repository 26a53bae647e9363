"""Turn the accesses that a launch kept into what trace() hands out."""

import numpy as np

from rawsim.analysis.regions import FIRST_PARAMETER
from rawsim.reports.finished_launch import FinishedLaunch
from rawsim.traces import ACCESS, Array, TracedLaunch


def traced_launch(launch: FinishedLaunch) -> TracedLaunch:
    """Return a finished launch as trace() hands it out, with a row for each element that it accessed."""
    count = len(launch.traced)
    block, thread, site, region, address = launch.traced.T
    sites, regions = launch.program.sites, launch.program.regions
    width, line, reads, writes = np.array([(s.width, s.step.line or 0, s.reads, s.writes) for s in sites])[site].T

    parameters = range(FIRST_PARAMETER, FIRST_PARAMETER + len(launch.arguments))
    numbers = dict.fromkeys([*(n for n in parameters if regions[n].space == "global"), *np.unique(region).tolist()])
    arrays = []
    layouts = np.ones((launch.setup.regions, 3), np.int64)
    for index, number in enumerate(numbers):
        place = launch.place(number, int(width[region == number].min(initial=16)))
        shape, dtype = (
            (place.shape, launch.dtype(place)) if place.array is None else (place.array.shape, place.array.dtype)
        )
        argument = parameters.index(number) if number in parameters else None
        arrays.append(Array(place.name, shape, dtype, place.region.space, argument))
        layouts[number] = index, place.address, dtype.itemsize

    array, start, item = layouts[region].T
    spans = np.maximum(width // item, 1)
    rows = np.repeat(np.arange(count), spans)
    accesses = np.empty(len(rows), ACCESS)
    columns = block, thread, array, (address - start) // item, line, reads, writes
    for name, column in zip(ACCESS.names or (), columns, strict=True):
        accesses[name] = column[rows]
    accesses["element"] += np.arange(len(rows)) - (np.cumsum(spans) - spans)[rows]
    name, complete = launch.program.name, count == launch.state.traced_count
    return TracedLaunch(
        name, launch.source, launch.grid, launch.block, tuple(arrays), launch.scalars, accesses, complete
    )
