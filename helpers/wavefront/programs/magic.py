"""`%%cuda`: compile a notebook's cell as a whole program, and run it."""

import shlex
from argparse import ArgumentParser
from typing import NoReturn

from IPython.display import display

from rawsim.wording import paragraphs
from wavefront.device.backend import DEBUGGER_HINT
from wavefront.errors import Explained, InputError
from wavefront.programs.options import add_options, split_arguments
from wavefront.programs.running import run


class ProgramFailed(Explained):
    """The program in a cell did not compile, did something wrong, or ended with a status other than 0."""


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Raise InputError with the message and the usage, where argparse would exit."""
        raise InputError(f"%%cuda: {message}.\n\n{self.format_usage()}")


def run_cell(line: str, cell: str) -> None:
    """Run the program in a cell. `line` has the options that follow %%cuda."""
    parser = _Parser(prog="%%cuda", add_help=False, allow_abbrev=False)
    add_options(parser, needs_files=False)
    parser.add_argument("--examine", action="store_true")
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.escape = True, ""  # a path on Windows has backslashes
    try:
        own, arguments = split_arguments(list(words))
    except ValueError:
        parser.error("a quote on its line is never closed")
    options = parser.parse_intermixed_args(own)
    options.simulator |= options.examine
    try:
        outcome, profile = run(options, arguments, cell=f"\n{cell}")  # line 1 of the cell is %%cuda itself
    except KeyboardInterrupt as stop:
        vars(stop).setdefault("_render_traceback_", lambda: ["Stopped."])  # in place of a traceback through our code
        raise
    if outcome.notes:
        print("", *outcome.notes, sep="\n")
    if profile and not outcome.errors:
        from wavefront.profiles.page import ProfileView  # Matplotlib takes a while to load

        display(ProfileView(profile, "The program", None, None))
    if outcome.status:
        message = paragraphs(*map(str, outcome.errors)) or f"The program ended with exit status {outcome.status}."
        if outcome.errors and outcome.errors[-1].can_be_debugged:
            message = paragraphs(message, DEBUGGER_HINT)
        if not options.examine:
            raise ProgramFailed(message)
        print(f"\n{message}")
