"""The options that `wavefront run` and `%%cuda` share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from pathlib import Path


def add_options(parser: ArgumentParser, needs_files: bool) -> None:
    """Give a parser the options for compiling and running a program."""
    parser.epilog = "Whatever follows -- is handed to the program as its arguments."
    add = parser.add_argument
    add("files", nargs="+" if needs_files else "*", type=Path, metavar="FILE", help="a .cu, .cpp or .c file")
    add("-I", dest="folders", action="append", default=[], metavar="DIR", help="look for headers here too")
    add("-D", dest="macros", action="append", default=[], metavar="NAME[=VALUE]", help="define a macro")
    add("-std", choices=["c++11", "c++14", "c++17", "c++20"], help="the version of C++ (default: c++17)")
    add("-O", dest="level", choices=list("0123"), help="for nvcc: how much to optimise the host's code")
    add("-arch", default="native", help="for nvcc: the GPU to compile for")
    add("-l", dest="libraries", action="append", default=[], metavar="NAME", help="for nvcc: a library to link")
    add("--input", type=Path, metavar="FILE", help="the program's standard input")
    add("--simulator", action="store_true", help="use the simulator even beside a GPU. The next three do too")
    add("--profile", action="store_true", help="count what the kernels do, and estimate their time on a GPU")
    add("--checks", choices=["all", "bounds"], help="bounds is quicker, and misses races and unwritten memory")
    add("--step-budget", type=_positive, metavar="N", help="the loop rounds after which a launch counts as endless")


def _positive(text: str) -> int:
    """Read a whole number of at least 1, for argparse."""
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"it takes a positive whole number, not {text!r}")
    return int(text)


def split_arguments(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the words before the first `--`, which are ours, and those after it, which are the program's."""
    end = words.index("--") if "--" in words else len(words)
    return list(words[:end]), list(words[end + 1 :])


def compiler_options(options: Namespace) -> list[str]:
    """Return the options that nvcc and the simulator's compiler both take."""
    flags = [*(f"-I{folder}" for folder in options.folders), *(f"-D{macro}" for macro in options.macros)]
    if options.std == "c++20":  # the built-in functions need C++17, which compiles nearly all older code
        flags.append("-std=c++20")
    return flags
