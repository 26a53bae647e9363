"""Build and run whole programs. All tests share zig's own cache, so its libraries are built once."""

from pathlib import Path

from rawsim.programs.build import Program, build
from rawsim.programs.runtime import run_program

SOURCES = Path(__file__).parents[1] / "rawsim" / "programs" / "sources"


def run_text(text, *arguments):
    """Run a program that is given as a cell's text, and return its outcome."""
    return run_program(build(Program(cell=text)), arguments, terminal=False)
