"""Tell an attempt at an exercise from its starter, a stored table, or a result that comes from elsewhere."""

from collections.abc import Sequence

import numpy as np

import rawsim
from wavecheck.engine.arrays import unwritten
from wavecheck.engine.comparing import differences
from wavecheck.engine.requirements import Part, masks_of
from wavecheck.engine.running.driver import Driver
from wavecheck.engine.running.kernel import Kernel
from wavecheck.engine.running.runner import AnyCase
from wavecheck.engine.trial import Trial

Contrast = tuple[AnyCase, AnyCase, str]
"""Two cases, and the name of a result that differs between them. A driver's first case needs `with_other_data`."""


def is_an_attempt(trial: Trial, contrast: Contrast, basic_parts: Sequence[Part]) -> bool:
    """Return True if a wrong answer really tries to compute its result, unlike the starter or a stored table.

    `contrast` is two cases and the name of a result that should differ between them.
    """
    first, second, name = contrast
    if _results_differ(trial, first, second, name) or _is_unwritten(trial, first, basic_parts):
        return True
    if isinstance(trial.runner, Kernel):
        return _reads_other_cells(trial, first)
    # A driver's two cases differ only in the stand-in's scoring, which this result has not followed. After
    # `return 0` it follows nothing, and the launches may still earn their shares. After `return wf.sweep(A, B)` it
    # follows the sequences, so it comes from elsewhere.
    return isinstance(trial.runner, Driver) and not _results_differ(trial, first, first.with_other_data(), name)


def _reads_other_cells(trial: Trial, case: AnyCase) -> bool:
    """Return True if a thread reads an argument at an index where it writes nothing.

    A mistake can make the result ignore the sequences, as when a match and a mismatch score the same. But such a
    kernel still reads them, or its neighbours. A starter, a stored table and a plain copy do not.
    """
    if any(fault.kind == "timeout" for fault in trial.outcome(case).faults):
        return False
    with rawsim.trace() as launches:
        trial.run(case)
    for launch in launches:
        arguments = [number for number, array in enumerate(launch.arrays) if array.argument is not None]
        accesses = launch.accesses[np.isin(launch.accesses["array"], arguments)]
        places = accesses[["block", "thread", "element"]]
        if set(places[accesses["read"]].tolist()) - set(places[accesses["write"]].tolist()):
            return True
    return False


def _is_unwritten(trial: Trial, case: AnyCase, parts: Sequence[Part]) -> bool:
    """Return True if no value in `parts` is written yet, as by a `one_pass` that so far writes only the borders."""
    got, masks = trial.outcome(case).result, masks_of(parts, trial.model(case))
    return all(name in got and (unwritten(got[name]) | np.logical_not(mask)).all() for name, mask in masks.items())


def _results_differ(trial: Trial, one: AnyCase, other: AnyCase, name: str) -> bool:
    """Return True if the answer has the result `name` on both cases, and it is not the same."""
    first, second = trial.outcome(one).result, trial.outcome(other).result
    return name in first and name in second and bool(differences(first, second, {name: True}))
