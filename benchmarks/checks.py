"""Time each check on its solution and on every wrong answer of the bank: `python -m benchmarks.checks`.

Each time includes compiling the answer. The peer is the least that any check could do: compile and launch one kernel.
"""

import contextlib
import io
import statistics
import time
from collections.abc import Callable
from functools import partial

import rawsim as cp
from benchmarks import simulator_work
from tests.support import answer_cells, bank
from wavecheck import answers


def seconds(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()):
        run()
    return time.perf_counter() - start


def one_launch(edit: int) -> None:
    kernel = cp.RawKernel(f"{simulator_work.ADVANCE}// {edit}", "advance", simulator_work.OPTIONS)
    codes = cp.zeros(1, cp.int32)
    kernel((1,), (1,), (cp.zeros((2, 2), cp.int32), codes, codes, 1, 2, 1, 1))


def main() -> None:
    peer = statistics.median(seconds(partial(one_launch, edit)) for edit in range(9))
    print(f"One compile and launch takes {peer:.3f} s.\n")
    print("| Answer | Solution, s | Wrong, median | Wrong, slowest | Slowest, × peer |\n|---|---|---|---|---|")
    for name in answers.names():
        right = seconds(partial(answer_cells.failure, name, answer_cells.run_cell(name, answer_cells.solution(name))))
        wrong = [
            seconds(partial(answer_cells.failure, name, each.work())) for each in bank.wrong() if each.answer == name
        ]
        slowest = max(wrong)
        print(f"| `{name}` | {right:.2f} | {statistics.median(wrong):.2f} | {slowest:.2f} | {slowest / peer:.0f} |")


if __name__ == "__main__":
    main()
