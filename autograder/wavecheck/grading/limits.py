"""The limits on a student's code, which are the same wherever it is graded."""

from dataclasses import dataclass

MB = 1 << 20
SEED = "WAVEFRONT_SEED"
"""The variable that holds the private seed while the judge runs a hidden test."""
JUDGED_ELSEWHERE = "WAVEFRONT_JUDGED_ELSEWHERE"
"""Set where a notebook runs without the models. A `check` that a student added there does nothing."""
IN_METADATA = "wavefronts_limits"
"""Where a released notebook carries its instructor's limits, if they are not the usual ones."""


@dataclass(frozen=True)
class Limits:
    """What a student's code may use.

    `seconds` and `output_kb` are for each cell, and `beside_mb` is for files handed in.
    """

    seconds: float = 20
    memory_mb: float = 2048
    output_kb: float = 64
    processes: float = 32
    file_mb: float = 128
    beside_mb: float = 10
