"""The profile's counts against Nsight Compute's, and its estimates against the clock."""

import shutil

import numpy as np
import pytest

import rawsim
from benchmarks.published_kernels import LADDERS, SGEMM, TRANSPOSE
from tests.gpu import nsight
from wavefront.profiles.timing import device_name, measure, model_of

on_a_gpu_only = pytest.mark.parametrize("cp", ["gpu"], indirect=True)
every_rung = pytest.mark.parametrize(
    ("ladder", "rung"),
    [pytest.param(ladder, rung, id=f"{ladder.name}, {rung.name}") for ladder in LADDERS for rung in ladder.rungs],
)


def profile(ladder, rung, n, gpu, sample=None):
    arrays = ladder.zeros(rawsim, n)
    with rawsim.profile(gpu or "T4", sample) as report:
        ladder.launch(rawsim, rung, n, arrays)
    return report


def differences(report, real, joins_loads):
    """The ratio of ours to Nsight Compute's, for each count that is further off than it should be.

    ptxas rewrites the instructions, and may join neighbouring shared loads, four to one.
    """
    shared = (0.9, 4.1 if joins_loads else 1.1)
    allowed = {"requests": (1, 1), "sectors": (0.98, 1.02), "instructions": (0.4, 2.5)}
    allowed |= {"shared_requests": shared, "shared_passes": (0.5, 4.1) if joins_loads else shared}
    ratios = {name: max(getattr(report, name), 1) / max(real[name], 1) for name in allowed}
    return {name: ratio for name, ratio in ratios.items() if not allowed[name][0] <= ratio <= allowed[name][1]}


@on_a_gpu_only
@every_rung
def test_the_counts_are_nsight_computes(cp, ladder, rung):
    if not shutil.which("ncu"):
        pytest.skip("no counts were checked: Nsight Compute's ncu is not on the PATH")
    printed = nsight.watch(ladder, rung)
    if "ERR_NVGPUCTRPERM" in printed:
        pytest.skip("no counts were checked: this user may not read the GPU's counters")
    gpu = model_of(device_name(cp))
    report, real = profile(ladder, rung, nsight.small(ladder), gpu), nsight.read(printed)
    assert not differences(report, real, joins_loads=ladder is SGEMM), f"{report}\nNsight Compute: {real}"
    if gpu and report.registers:
        assert max(report.registers, nsight.LEAST_REGISTERS) == real["registers"]


@on_a_gpu_only
@every_rung
def test_the_estimate_is_within_a_factor_of_two_of_the_clock(cp, ladder, rung):
    if not (gpu := model_of(device_name(cp))):
        pytest.skip(f"no estimate was checked: there is no model of the {device_name(cp)}")
    n = 4096 if ladder is TRANSPOSE else ladder.n  # long enough for the clock
    estimate = profile(ladder, rung, n, gpu, sample=2).seconds
    measured = measure(cp, cp.RawKernel(rung.code, "k"), (*rung.shape(n), (*ladder.zeros(cp, n), np.int32(n))), {})
    print(figures := f"{gpu}: estimated {estimate * 1e6:,.0f} µs, measured {measured * 1e6:,.0f} µs")
    assert 0.5 < estimate / measured < 2, figures


def test_the_comparison_notices_a_wrong_count():
    """This needs no GPU. The table is made up, in the form that `ncu --csv` prints."""
    with rawsim.profile() as report:
        TRANSPOSE.launch(rawsim, TRANSPOSE.rungs[1], 64, TRANSPOSE.zeros(rawsim, 64))

    def printed(passes):
        counts = {"requests": 256, "sectors": 1024, "shared_requests": 256, "shared_passes": passes}
        counts |= {"instructions": report.instructions, "registers": 20}
        rows = [
            f'"0","k","{metric}","{counts[name] * (metric == group[0]):,}"'
            for name, group in nsight.METRICS.items()
            for metric in group
        ]
        return "\n".join(["==PROF== Connected", '"ID","Kernel Name","Metric Name","Metric Value"', *rows])

    assert not differences(report, nsight.read(printed(128 * 33)), joins_loads=False)
    assert differences(report, nsight.read(printed(256)), joins_loads=False) == {"shared_passes": 16.5}
    with pytest.raises(AssertionError, match="ncu gave no"):
        nsight.read("==WARNING== No kernels were profiled.")
