"""`wavegrade reviewed`: record that a pair of students with answers alike has been looked at."""

from pathlib import Path

from wavegrade.copies.record import review_pair
from wavegrade.results.opening import open_index
from wavegrade.results.publish import publish
from wavegrade.term.decisions import find_student


def mark_reviewed(out: Path, student: str, other: str, comment: str | None) -> None:
    """Mark a pair's alike answers as reviewed, and write the results. With None for the comment, take that back."""
    with open_index(out) as index:
        pair = find_student(index, student), find_student(index, other)
        review_pair(index.term, *pair, comment)
        index.term.save(index.folder)
        done = "to be reviewed" if comment is None else "reviewed. The report keeps their answers, whatever comes later"
        print(f"{pair[0].label} and {pair[1].label}: {done}.", flush=True)
        publish(index)
