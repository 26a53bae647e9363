"""What the users' pages show keeps working: their commands, names, settings and Python."""

import pkgutil
import re
import shlex

import numpy as np
import pytest

import rawsim
import wavefront as wf
from tests.support.lessons import ROOT
from wavecheck.student import commands as wavefront
from wavegrade import cli as wavegrade
from wavegrade.settings import read_settings

FOR_CONTRIBUTORS = ("contributing.md",)
PAGES = {
    path.name: path.read_text("utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if path.name not in FOR_CONTRIBUTORS
}
PARSERS = {"wavefront": wavefront._parser, "wavegrade": wavegrade._parser}
SCALE = 'extern "C" __global__ void scale(int* out, int n) { if (threadIdx.x < n) out[threadIdx.x] = n; }'


def blocks(language, *pages):
    found = ((page, re.findall(rf"(?ms)^ *```{language}\n(.*?)^ *```", PAGES[page])) for page in pages or PAGES)
    return [pytest.param(text, id=f"{page}-{n}") for page, texts in found for n, text in enumerate(texts, 1)]


def commands():
    """Each of our commands that a page shows with arguments, in a block or in its text."""
    pattern = r"(?:^ *|`)(?:uv run (?:--extra \w+ )?)?((?:wavefront|wavegrade) [a-z]+ [^`#\n]+)"
    return sorted({found.strip() for text in PAGES.values() for found in re.findall(pattern, text, re.MULTILINE)})


def test_each_command_has_the_flags_that_are_shown_with_it():
    assert {"wavefront reset 3", "wavegrade mark results"} <= set(commands()), "both text and blocks are searched"
    for command in commands():
        program, name, *arguments = shlex.split(re.sub(r"[][]", "", command))
        parser = PARSERS[program]()._subparsers._group_actions[0].choices[name]
        flags = {each.partition("=")[0] for each in arguments if re.match(r"--[a-z]", each)}
        assert flags <= parser._option_string_actions.keys(), command


def test_the_manual_shows_each_command_and_each_name_of_the_library():
    manual = "\n".join(PAGES.values())
    for program, parser in PARSERS.items():
        for name in parser()._subparsers._group_actions[0].choices:
            assert f"{program} {name}" in manual
    assert [name for name in wf.__all__ if not re.search(rf"[`.]{name}\b", manual)] == []


def test_each_name_of_the_library_and_the_simulator_exists():
    names = {name for text in PAGES.values() for name in re.findall(r"(?<![\w/.])((?:wf|rawsim)(?:\.\w+)+)", text)}
    assert {"wf.align", "rawsim.profile"} <= names
    for name in names:
        pkgutil.resolve_name(re.sub(r"^wf\b", "wavefront", name))


@pytest.mark.parametrize("text", blocks("toml", "instructors.md", "grading.md"))
def test_the_settings_are_read(tmp_path, text):
    due = "" if re.search(r"(?m)^due", text) else "due = 2030-03-01\n"
    (path := tmp_path / "wavegrade.toml").write_text(due + text, encoding="utf-8")
    settings = read_settings(path)
    assert settings.due or all(each.due for each in settings.homework)


@pytest.mark.slow
@pytest.mark.parametrize("text", blocks("python", "library.md", "profile.md", "simulator.md"))
def test_the_python_runs(tmp_path, monkeypatch, text):
    """An example takes a kernel, its launch and a driver for granted. The simulator's page shows a race."""
    monkeypatch.chdir(tmp_path)
    kernel, x = rawsim.RawKernel("\n" * 6 + SCALE, "scale"), rawsim.zeros(4, rawsim.int32)
    names = {"wf": wf, "cp": rawsim, "kernel": kernel, "grid": (1,), "block": (4,), "args": (x, np.int32(4)), "x": x}
    names |= {"a": 0, "b": 0, "driver": lambda kernel, a, b: kernel((1,), (4,), names["args"])}
    text = text.replace("(H, a, b, n)", "args")
    if "shift" in text:
        with pytest.raises(rawsim.KernelError, match=r"(?i)race"):
            exec(text, names)
    else:
        exec(text, names)
