"""The PATH on which a Jupyter server finds our commands."""

import os
import sysconfig


def path_with_our_commands() -> str:
    """Return PATH, led by the folder of this Python's commands, so that its environment need not be activated."""
    return os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)])
