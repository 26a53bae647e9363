"""Turn the accesses that a launch kept into what trace() hands out."""

import numpy as np

from rawsim.analysis.regions import FIRST_PARAMETER
from rawsim.reports.finished_launch import Scene
from rawsim.traces import ACCESS, Array, TracedLaunch


def recorded(scene: Scene) -> TracedLaunch:
    count, (block, thread, site, region, address) = len(scene.traced), scene.traced.T
    sites, regions = scene.program.sites, scene.program.regions
    width, line, reads, writes = np.array([(s.width, s.step.line or 0, s.reads, s.writes) for s in sites])[site].T

    parameters = range(FIRST_PARAMETER, FIRST_PARAMETER + len(scene.arguments))
    numbers = dict.fromkeys([*(n for n in parameters if regions[n].space == "global"), *np.unique(region).tolist()])
    arrays, layouts = [], np.ones((scene.setup.regions, 3), np.int64)
    for index, number in enumerate(numbers):
        place = scene.place(number, int(width[region == number].min(initial=16)))
        shape, dtype = (
            (place.shape, scene.dtype(place)) if place.array is None else (place.array.shape, place.array.dtype)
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
    name, complete = scene.program.name, count == scene.state.traced_count
    return TracedLaunch(name, scene.source, scene.grid, scene.block, tuple(arrays), scene.scalars, accesses, complete)
