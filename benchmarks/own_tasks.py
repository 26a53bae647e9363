"""How far lesson 15's tasks differ: what a right answer to one does on the others."""

import argparse
import statistics
from random import Random

from tests.support import task_solutions
from wavecheck import answers
from wavecheck.engine.judging import judge
from wavefront.tasks import TASKS, Task

POINTS = {"own_step": 5, "own_sweep": 4}


def earned(solved: Task, asked: Task) -> float:
    points = 0.0
    for name, worth in POINTS.items():
        work = task_solutions.right(name, solved)
        report = judge(answers.load_for_task(name, asked), work, "hidden", with_example=False, explain=False)
        points += worth * report.met / len(report.verdicts)
    return points


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answers", type=int, default=len(TASKS), help="how many to try on every task")
    parser.add_argument("--pairs", type=int, default=60, help="how many copies to give points to")
    options, rng = parser.parse_args(), Random(0)

    passed = {task: task_solutions.solved_by(task) for task in rng.sample(TASKS, options.answers)}
    most = max(len(set(tasks) - {task}) for task, tasks in passed.items())
    print(f"{sum(task in tasks for task, tasks in passed.items())} of {len(passed)} right kernels pass their own task.")
    print(f"The most of the other {len(TASKS) - 1} tasks that any of them passes is {most}.", flush=True)
    if points := [earned(*rng.sample(TASKS, 2)) for _ in range(options.pairs)]:
        print(
            f"Handed in for another task, {len(points)} right answers earn a mean of {statistics.mean(points):.1f} "
            f"points of {sum(POINTS.values())}, a median of {statistics.median(points):g} and at most {max(points):g}."
        )


if __name__ == "__main__":
    main()
