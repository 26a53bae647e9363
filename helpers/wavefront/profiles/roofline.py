"""Profiles as points under a GPU's roof: the most that its arithmetic and its memory allow."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import FuncFormatter, NullFormatter

from rawsim import Profile
from rawsim.device.gpus import GPUS, INTEGER_LANES
from rawsim.profiler.results import duration
from wavefront.errors import InputError
from wavefront.figures.style import (
    BLUE,
    GREEN,
    INK,
    MUTED,
    ORANGE,
    PURPLE,
    RED,
    SKY,
    Picture,
    new_figure,
    picture,
    tidy_chart,
)

_SECTOR, _L1_BYTES_A_CYCLE = 32, 128
_MARKS = list(zip((BLUE, ORANGE, GREEN, RED, PURPLE, SKY, INK), "osD^vPX", strict=True))


def _operations(report: Profile, floating: bool) -> int:
    """Return the total floating-point operations of a profile's kernels, or the integer ones if not `floating`."""
    return sum(kernel.flops if floating else kernel.integer_operations for kernel in report.kernels.values())


def can_draw(reports: Sequence[Profile]) -> bool:
    """Return True if the profiles are for one GPU, and each has arithmetic and global memory."""
    one_gpu = len({report.gpu for report in reports}) == 1
    return one_gpu and all(report.sectors and _operations(report, _floating(reports)) for report in reports)


def _floating(reports: Sequence[Profile]) -> bool:
    """Return True if every profile has floating-point operations."""
    return all(_operations(report, True) for report in reports)


def draw_roofline(names: Sequence[str], reports: Sequence[Profile]) -> Picture:
    """Plot the profiles under the roof, by floating-point operations if each has some, and integer ones if not."""
    if not can_draw(reports):
        raise InputError("A roofline needs profiles for one and the same gpu, each with arithmetic and global memory.")
    gpu, floating = GPUS[reports[0].gpu], _floating(reports)
    kind = "floating-point" if floating else "integer"
    peak = gpu.sms * gpu.clock * (2 * gpu.single_lanes if floating else INTEGER_LANES) / 1e9
    slopes = {"from L1": gpu.sms * gpu.clock * _L1_BYTES_A_CYCLE / 1e9, "from global memory": gpu.dram_rate / 1e9}
    operations = np.array([_operations(report, floating) for report in reports], float)
    xs = operations / [_SECTOR * report.sectors for report in reports]
    ys = operations / [report.seconds for report in reports] / 1e9

    figure = new_figure(6.4, 3.4)
    axes = figure.add_subplot(xscale="log", yscale="log")
    left, right = min(xs.min(), peak / slopes["from L1"]) / 4, max(xs.max(), peak / slopes["from global memory"]) * 4
    for (source, rate), style in zip(slopes.items(), ("-", "--"), strict=True):
        axes.plot(
            [left, peak / rate, right], [left * rate, peak, peak], style, color=MUTED, label=f"the most, {source}"
        )
    for index, (x, y) in enumerate(zip(xs, ys, strict=True)):
        colour, marker = _MARKS[index % len(_MARKS)]
        axes.plot(x, y, marker, color=colour, markersize=8, label="a profile")
    axes.set_xlim(left, right)
    axes.set_ylim(top=peak * 2)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
        axis.set_minor_formatter(NullFormatter())
    tidy_chart(axes, f"{kind} operations for each byte of global memory asked for", "billions of operations a second")
    axes.set_title(f"Roofline of the {gpu.name}, from estimated times", color=INK, loc="left", fontsize=11)
    legend = axes.legend(frameon=False, labelcolor=INK, loc="center left", bbox_to_anchor=(1, 0.5))
    # Named afterwards, since a legend leaves out a label that starts with an underscore.
    # Each has its time, since a kernel that saves arithmetic can lie lower and yet finish sooner.
    for label, name, report in zip(legend.get_texts()[len(slopes) :], names, reports, strict=True):
        label.set(text=f"{name}: {duration(report.seconds)}", parse_math=False)
    points = "; ".join(f"{name} reaches {100 * y / peak:.2g}%" for name, y in zip(names, ys, strict=True))
    return picture(figure, f"A roofline. Of the {gpu.name}'s {peak:,.0f} billion {kind} operations a second, {points}.")
