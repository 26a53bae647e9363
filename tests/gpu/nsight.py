"""Ask Nsight Compute what a launch did. Run as a program, this module makes the launch that it watches."""

import csv
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.published_kernels import LADDERS, REDUCTION

ROOT = Path(__file__).parents[2]
LEAST_REGISTERS = 16  # ncu gives those of the launch, which has this many even if the code uses fewer
_GLOBAL = [f"pipe_lsu_mem_global_op_{op}.sum" for op in ("ld", "st", "atom", "red")]
METRICS = {
    "requests": [f"l1tex__t_requests_{each}" for each in _GLOBAL],
    "sectors": [f"l1tex__t_sectors_{each}" for each in _GLOBAL],
    # Without pred_on_any, an instruction counts even if no lane of the warp takes part.
    "shared_requests": [f"smsp__inst_executed_op_shared_{op}_pred_on_any.sum" for op in ("ld", "st")],
    "shared_passes": [f"l1tex__data_pipe_lsu_wavefronts_mem_shared_op_{op}.sum" for op in ("ld", "st")],
    "instructions": ["smsp__inst_executed.sum"],
    "registers": ["launch__registers_per_thread"],
}


def small(ladder):
    return 1 << 16 if ladder is REDUCTION else 256


def watch(ladder, rung):
    """What `ncu` prints of one small launch of a rung."""
    metrics = ",".join(metric for group in METRICS.values() for metric in group)
    command = ["ncu", "--csv", "--print-units", "base", "--kernel-name", "k", "--metrics", metrics]
    command += [sys.executable, "-m", "tests.gpu.nsight", ladder.name, rung.name]
    done = subprocess.run(command, cwd=ROOT, env=os.environ | {"LC_ALL": "C"}, capture_output=True, text=True)
    return done.stdout + done.stderr


def read(printed):
    """Nsight Compute's figures, under the profile's names."""
    rows = csv.DictReader(line for line in printed.splitlines() if line.startswith('"'))
    values = {row["Metric Name"]: row["Metric Value"].replace(",", "") for row in rows}
    missing = [metric for group in METRICS.values() for metric in group if values.get(metric, "n/a") == "n/a"]
    assert not missing, f"ncu gave no {missing[0]}. It printed:\n{printed}"
    return {name: sum(float(values[metric]) for metric in group) for name, group in METRICS.items()}


if __name__ == "__main__":
    import cupy

    chosen = next(ladder for ladder in LADDERS if ladder.name == sys.argv[1])
    step = next(rung for rung in chosen.rungs if rung.name == sys.argv[2])
    chosen.launch(cupy, step, small(chosen), chosen.zeros(cupy, small(chosen)))
    cupy.cuda.Device().synchronize()
