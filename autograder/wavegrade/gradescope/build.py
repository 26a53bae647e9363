"""Build an autograder zip for Gradescope."""

import json
import shlex
import sys
import tomllib
from collections.abc import Sequence
from dataclasses import asdict, replace
from importlib.metadata import requires
from pathlib import Path

from wavecheck.grading.containment.folders import package_folders
from wavegrade.course import seeds
from wavegrade.course.course import Course
from wavegrade.errors import Refusal
from wavegrade.gradescope import failure
from wavegrade.settings import Settings
from wavegrade.zips import require_replaceable, write_zip

# AUTOGRADER lets both scripts be tried anywhere.
SETUP = """\
#!/usr/bin/env bash
set -euo pipefail
cd "${AUTOGRADER:-/autograder}"
if ! command -v bwrap || ! command -v uv; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y bubblewrap python3-pip
    PIP_BREAK_SYSTEM_PACKAGES=1 python3 -m pip install uv
fi
# Student code runs as another user, who must be able to read Python. Root's home is closed to them.
umask 022
export UV_PYTHON_INSTALL_DIR="$PWD/python"
uv venv --no-project --python %d.%d venv
uv pip install --python venv/bin/python --compile-bytecode --requirement source/requirements.txt
""" % sys.version_info[:2]  # noqa: UP031 (the script has braces of its own)

RUN = """\
#!/usr/bin/env bash
set -euo pipefail
cd "${AUTOGRADER:-/autograder}"
# Python may fail to start, or be killed.
mkdir -p results
echo %s > results/results.json
PYTHONPATH="$PWD/source/packages" exec venv/bin/python -P -m wavegrade.gradescope "$PWD"
""" % shlex.quote(failure.RESULTS)  # noqa: UP031


def build(course: Course, settings: Settings, only: Sequence[str], out: Path) -> float:
    """Write the zip, which holds no solution, and return the points that it awards."""
    if out.is_dir():
        raise Refusal(f"{out} is a folder. Give --out the name of a zip file, such as {out / 'autograder.zip'}.")
    require_replaceable(out, "packages/wavegrade/*")
    course = replace(course, term_label=settings.term)
    seed = seeds.for_gradescope(course.root, settings.seed)
    every, lessons = course.lessons(settings.points, only, seed, or_first=True)
    files: dict[str, str | bytes] = {
        "setup.sh": SETUP,
        "run_autograder": RUN,
        "requirements.txt": "".join(f"{line}\n" for line in _requirements()),
        "settings.json": json.dumps({"seed": seed, "limits": asdict(settings.limits)}),
    }
    for lesson in lessons:
        files[f"lessons/{lesson.key}.ipynb"] = json.dumps(lesson.master)
        files |= {f"lessons/{lesson.assignment}/{name}": data for name, data in lesson.files.items()}
    # A student's zip has the other lessons too. One that is not known could be taken for a lesson that it restates.
    files |= {f"others/{each.key}.ipynb": json.dumps(each.released) for each in every if each not in lessons}
    for folder in [*package_folders(), Path(__file__).parents[1]]:
        for path in sorted(folder.rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                files[f"packages/{path.relative_to(folder.parent).as_posix()}"] = path.read_bytes()
    write_zip(out, files, scripts=("setup.sh", "run_autograder"))
    return sum(points for lesson in lessons for points in lesson.tests.values())


def _requirements() -> list[str]:
    """Return the packages that the autograder needs.

    In a checkout, read pyproject.toml: conda's install lists fewer.
    """
    project = Path(__file__).parents[3] / "pyproject.toml"
    declared = tomllib.loads(project.read_text()).get("project", {}) if project.exists() else {}
    if declared.get("name") == "wavefronts":
        return list(declared["dependencies"])
    return [line for line in requires("wavefronts") or () if "extra ==" not in line]
