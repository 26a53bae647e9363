"""The `wavefront` command."""

import argparse
import io
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from wavecheck.student.startup import skip_slow_imports
from wavecheck.student.workspace import DEFAULT_FOLDER
from wavefront.errors import Explained
from wavefront.programs.options import add_options, split_arguments

JUPYTER_SETTING = re.compile(r"--[A-Z]\w+\.\w+=.*")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the `wavefront` command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A Windows pipe cannot encode every character of a check's report.
        sys.stdout.reconfigure(errors="replace", line_buffering=True)
    skip_slow_imports()
    parser = _parser()
    words = sys.argv[1:] if arguments is None else list(arguments)
    own, for_program = split_arguments(words) if words[:1] == ["run"] else (words, [])
    options, settings = parser.parse_known_args(own)
    if options.command == "run":  # argparse stops taking files at the first option
        options.files += [Path(text) for text in settings if not text.startswith("-")]
        settings = [text for text in settings if text.startswith("-")]
    options.settings, options.arguments = settings, for_program
    if options.command is None and not settings:
        parser.print_help()
        return 0
    if advice := _about_stray_numbers(options):
        print(f"wavefront: {advice}", file=sys.stderr)
        return 1
    if unknown := [text for text in settings if options.command != "lab" or not JUPYTER_SETTING.match(text)]:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    try:
        return _run_command(options)
    except Explained as error:
        print(f"wavefront: {error}", file=sys.stderr)
    except OSError as error:
        print(f"wavefront: {error.filename or 'the system said'}: {error.strerror or error}.", file=sys.stderr)
    except KeyboardInterrupt:
        print("\nStopped.", file=sys.stderr)
        return 130
    return 1


def _run_command(options: argparse.Namespace) -> int:
    """Import the chosen command and run it. Each needs libraries that the others should not wait for."""
    match options.command:
        case "lab":
            from wavecheck.student.commands.lab import run
        case "status":
            from wavecheck.student.commands.status import run
        case "reset":
            from wavecheck.student.commands.reset import run
        case "submit":
            from wavecheck.student.commands.submit import run
        case "run":
            from wavecheck.student.commands.run import run
        case _:
            from wavecheck.student.commands.doctor import run
    return run(options)


def _about_stray_numbers(options: argparse.Namespace) -> str:
    """If lessons' numbers stand where the folder belongs, say how this command takes them. Otherwise return ""."""
    if options.command not in ("status", "submit", "reset") or not options.folder or options.folder.is_dir():
        return ""
    numbers = [str(options.folder), *options.settings]
    if not all(map(str.isdecimal, numbers)):
        return ""
    if options.command == "reset":
        commands = ", then ".join(f"`wavefront reset {lesson}`" for lesson in [options.lesson, *numbers])
        return f"reset takes one lesson at a time. Run {commands}."
    return f"There is no folder named {options.folder}. To choose lessons, write --only {' '.join(numbers)}."


def _parser() -> argparse.ArgumentParser:
    """Return the parser of the command line."""
    parser = argparse.ArgumentParser(prog="wavefront", description="Learn CUDA by aligning DNA. Start with `lab`.")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        """Add a subcommand with this help text, and return its parser."""
        return commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")

    lab = command("lab", "copy the lessons, never over your work, and open them in JupyterLab")
    posted = "the zip that your instructor posted, or the folder that it was unpacked to: you get those lessons alone"
    lab.add_argument("--from", dest="posted", type=Path, metavar="FILE", help=posted)
    lab.add_argument("--copy-only", action="store_true", help="stop after the copy")
    lab.add_argument("--no-browser", action="store_true", help="print the address in place of opening a browser")
    lab.add_argument("--port", type=int, help="the port to serve on")
    lab.epilog = "Any Jupyter setting may follow, such as --ServerApp.ip=0.0.0.0."
    status = command("status", "show which of your answers pass")
    reset = command("reset", "get a fresh copy of a lesson, and keep the old one")
    reset.add_argument("lesson", metavar="LESSON", help="its number or a part of its name: 3, traceback")
    submit = command("submit", "run the lessons from the top, warn of lost points, and write the zip to hand in")
    for each in (lab, status, reset, submit):
        where = f"your copy of the lessons (default: the one you are in, or else ./{DEFAULT_FOLDER})"
        each.add_argument("folder", metavar="DIR", nargs="?", type=Path, help=where)
    for each in (status, submit):
        only = "these lessons, by their numbers, if your course has not handed out the rest"
        each.add_argument("--only", nargs="+", type=int, default=[], metavar="N", help=only)
    add_options(command("run", "compile and run a whole CUDA program"), needs_files=True)
    command("doctor", "explain what runs your kernels, and how to fix what is missing")
    return parser
