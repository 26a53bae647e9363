"""`wavefront run`: compile and run a whole CUDA program."""

import sys
from argparse import Namespace

from rawsim.wording import paragraphs
from wavefront.programs import running


def run(options: Namespace) -> int:
    """Run the program, and return its exit status. All that we add to its output goes to standard error."""
    try:
        outcome, profile = running.run(options, options.arguments)
    except KeyboardInterrupt as stop:
        print("", *getattr(stop, "__notes__", ["Stopped."]), sep="\n", file=sys.stderr)
        return 130
    shown = ["\n".join(outcome.notes), *map(str, outcome.errors)]
    if profile and not outcome.errors:
        from wavefront.profiles.text import profile_text

        shown.append(profile_text(profile))
    if text := paragraphs(*shown):
        print(f"\n{text}", file=sys.stderr)
    return outcome.status
