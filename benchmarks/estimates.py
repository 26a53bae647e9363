"""The profile's estimates against published figures: `uv run python -m benchmarks.estimates`."""

import rawsim
from benchmarks.published_kernels import LADDERS, Ladder, Rung

SAMPLE = 2


def estimate(ladder: Ladder, rung: Rung, gpu: str | None = None) -> rawsim.Profile:
    """Profile one rung at its published size."""
    arrays = ladder.zeros(rawsim, ladder.n)
    with rawsim.profile(gpu or ladder.gpu, sample=SAMPLE) as report:
        ladder.launch(rawsim, rung, ladder.n, arrays)
    return report


def main() -> None:
    """Print each rung's estimate beside its published figure."""
    print(f"{rawsim.compiler_version()}\n\n| Ladder | Rung | Published | Estimate | Ratio | Limit |\n{'|---' * 6}|")
    for ladder in LADDERS:
        for rung in ladder.rungs:
            report = estimate(ladder, rung)
            figure = ladder.figure(report.seconds)
            title = f"{ladder.name}, {ladder.unit}" if rung is ladder.rungs[0] else ""
            cells = f"{rung.published:,.0f}", f"{figure:,.0f}", f"{figure / rung.published:.2f}"
            print(f"| {title} | {rung.name} | {' | '.join(cells)} | {report.limit} |", flush=True)


if __name__ == "__main__":
    main()
