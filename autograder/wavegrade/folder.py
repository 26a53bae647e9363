"""The results folder: what lies where, and how to write there so that a kill at any moment leaves nothing half done."""

import contextlib
import functools
import hashlib
import json
import shutil
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock

from wavecheck.grading.disk import write_whole
from wavegrade.errors import Refusal
from wavegrade.serialising import parse_json

FORMAT = 4
NBGRADER_CONFIG = "nbgrader_config.py"
STATE = ".wavegrade"
OUTPUTS = (
    *("gradebook.db", "grades.csv", "changes.csv", "copies.csv", "marks.csv", "report.html", NBGRADER_CONFIG),
    *("autograded", "collected", "feedback", "lms", "review"),
)


@dataclass(frozen=True)
class ResultsFolder:
    """A results folder. Its facts are `term`, the files that it names and the gradebook, and all else follows."""

    root: Path

    @functools.cached_property
    def state(self) -> Path:
        """The hidden folder, which holds the facts."""
        return self.root / STATE

    @property
    def gradebook(self) -> Path:
        """The file of nbgrader's gradebook, which holds the marks."""
        return self.root / "gradebook.db"

    @property
    def term(self) -> Path:
        """The file of the term's facts."""
        return self.state / "term.json"

    @property
    def scratch(self) -> Path:
        """A folder for temporary files, which exists while the results are locked."""
        return self.state / "scratch"

    @property
    def format(self) -> int | None:
        """The version of the folder's format, or None if it states none."""
        return read_json(self.state / "format.json")

    @functools.cached_property
    def _runs(self) -> Path:
        """The folder that holds the stored result of each notebook that was run."""
        return self.state / "runs"

    def run_path(self, fingerprint: str, suffix: str) -> Path:
        """Return the path of what one run of one notebook left: its scores (.json), or its outputs (.ipynb)."""
        return self._runs / f"{fingerprint}{suffix}"

    def read_run(self, fingerprint: str) -> Any:
        """Return the stored scores of one run of one notebook, or None."""
        return read_json(f"{self._runs}/{fingerprint}.json")

    def gather_runs(self, lesson: str, fingerprints: Iterable[str]) -> None:
        """Copy the stored scores of a lesson's runs into one file, so that later weeks need not open each."""
        scores = {fingerprint: self.read_run(fingerprint) for fingerprint in fingerprints}
        self.write(self.state / "scores" / f"{lesson}.json", json.dumps(scores))

    def read_gathered(self, lesson: str) -> dict[str, Any]:
        """Return the scores that `gather_runs` last copied for a lesson, by fingerprint. There may be none."""
        return read_json(self.state / "scores" / f"{lesson}.json") or {}

    def store(self, data: bytes) -> str:
        """Store a file for good, and return the name under which `read_stored` finds it."""
        name = hashlib.sha256(data).hexdigest()
        self.write(self.state / "files" / name, data, durable=True)
        return name

    def read_stored(self, name: str) -> bytes:
        """Return the content of a file that `store` gave this name."""
        return (self.state / "files" / name).read_bytes()

    def write(self, path: Path, content: str | bytes, durable: bool = False) -> None:
        """Write a file whole, unless it has this content already. A `durable` one outlasts a power failure too."""
        data = content.encode() if isinstance(content, str) else content
        if path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data:
            return
        write_whole(path, data, durable=durable, scratch=self.scratch)

    def set_format(self) -> None:
        """Record that the folder has today's format."""
        self.write(self.state / "format.json", str(FORMAT), durable=True)

    @property
    def seed(self) -> str | None:
        """The seed of the last run: "" for the public one, and None before the first."""
        return read_json(self.state / "seed.json")

    def save_seed(self, seed: str) -> None:
        """Record the seed of this run."""
        self.write(self.state / "seed.json", json.dumps(seed), durable=True)

    def require_grades(self) -> None:
        """Refuse a folder that `wavegrade grade` has not written."""
        self._require_state()
        if not self.gradebook.exists() or not self.format:
            raise Refusal(f"{self.root} holds no grades. Give the folder that `wavegrade grade` was given as --out.")

    def _require_state(self) -> None:
        """Refuse a copy of a results folder that lacks its hidden part."""
        if not self.state.exists() and self.gradebook.exists() and (self.root / "grades.csv").exists():
            raise Refusal(
                f"{self.root} lacks its hidden folder {STATE}, which holds the term's hand-ins. `cp -r results/*` "
                f"leaves it out: copy {STATE} from the original, or copy the whole with `cp -a results backup`."
            )

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Make sure that the folder is ours, and that no other run writes to it meanwhile."""
        if sys.platform == "win32":
            raise Refusal("Grading needs Linux or macOS. On Windows, run it in WSL.")
        if self.root.exists() and not self.root.is_dir():
            raise Refusal(f"{self.root} is a file. Give --out a folder.")
        self._require_state()
        if not self.state.exists() and (taken := [name for name in OUTPUTS if (self.root / name).exists()]):
            raise Refusal(f"{self.root} holds a {taken[0]} that wavegrade did not write. Give --out a new folder.")
        self.root.mkdir(0o700, parents=True, exist_ok=True)
        self.state.mkdir(0o700, exist_ok=True)
        try:
            lock = filelock.FileLock(self.state / "lock").acquire(blocking=False)
        except filelock.Timeout:
            raise Refusal(f"Another wavegrade is grading into {self.root}. Wait for it, or stop it.") from None
        with lock:
            if (self.format or FORMAT) > FORMAT:
                raise Refusal(f"{self.root} was written by a newer Wavefronts. Upgrade, or give --out a new folder.")
            shutil.rmtree(self.scratch, ignore_errors=True)
            self.scratch.mkdir()
            if not self.format and not (self.root / "collected").exists():
                self.set_format()
            try:
                yield
            finally:
                shutil.rmtree(self.scratch, ignore_errors=True)


def read_json(path: Path | str) -> Any:
    """Return the value in a JSON file, or None if it is missing or was cut short by a power failure."""
    try:
        return parse_json(read_if_there(path))
    except ValueError:
        return None


def read_if_there(path: Path | str) -> bytes:
    """Return a file's content, which is empty if it is missing."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except FileNotFoundError:
        return b""
