"""Unpack a course's Gradescope zip as Gradescope does, and read its results."""

import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

from wavegrade.cli import main


def unpack(course, tmp_path, *options):
    assert main(["gradescope", "--course", str(course), "--out", str(tmp_path / "autograder.zip"), *options]) == 0
    root = tmp_path / "autograder"
    with zipfile.ZipFile(tmp_path / "autograder.zip") as archive:
        archive.extractall(root / "source")
        Path(shutil.copy(root / "source/run_autograder", root)).chmod(
            archive.getinfo("run_autograder").external_attr >> 16
        )
    return root


def script(root, *command):
    subprocess.run(command, cwd=root, env=os.environ | {"AUTOGRADER": str(root)}, check=True)


def results(root):
    script(root, "./run_autograder")
    return json.loads((root / "results/results.json").read_text())
