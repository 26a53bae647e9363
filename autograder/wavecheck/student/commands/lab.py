"""`wavefront lab`: copy the lessons, from the install or from a posted file, and open JupyterLab on them."""

import logging
import os
from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import quote

from wavecheck.student import posted, workspace
from wavecheck.student.copy_posted import copy_posted
from wavecheck.student.download import Download, read_download
from wavecheck.student.search_path import path_with_our_commands
from wavecheck.student.unsaved import DRAFTS
from wavecheck.student.writing import write_if_absent
from wavefront.errors import SetupError

WELCOME = Path(workspace.MAIN_ASSIGNMENT, "00-welcome.ipynb")


def run(options: Namespace) -> int:
    """Copy the lessons into the student's folder, and start JupyterLab there."""
    download = read_download(options.posted) if options.posted else None
    folder = workspace.locate_folder(options.folder).resolve()
    if not download and (records := posted.records_in(folder)):
        download = Download(records, {})
    first_page = _first_page(copy_posted(download, folder), folder) if download else _copy_installed(folder)
    if not options.copy_only:
        if find_spec("jupyterlab") is None:
            raise SetupError("The light install has no JupyterLab. Open the lessons in your own Jupyter.")
        print("Starting JupyterLab. Keep this window open while you work; Ctrl+C twice stops it.")
        _serve(folder, first_page, options)
    return 0


def _copy_installed(folder: Path) -> Path:
    """Copy each installed lesson that the folder lacks, and return the page to open first."""
    files = workspace.installed()
    copied = sum(write_if_absent(folder / name, data) for name, data in files.items())
    print(f"Your lessons are in {folder}: {copied} copied, {len(files) - copied} left as they were.")
    return WELCOME


def _first_page(copied: list[Path], folder: Path) -> Path:
    """Return the page to open: the welcome page or else the first lesson, among the new files if there are any."""
    new, every = (
        [name for name in names if name.suffix == ".ipynb"] for names in (copied, workspace.given_files(folder))
    )
    return WELCOME if WELCOME in (new or every) else next(iter(new or every), Path())


def _serve(folder: Path, first_page: Path, options: Namespace) -> None:
    """Run JupyterLab on the folder, until it is stopped."""
    from jupyterlab.labapp import LabApp

    # So that `wavefront status` is found in JupyterLab's own terminals.
    os.environ["PATH"] = path_with_our_commands()
    # These rank below the user's own settings, in a file or on the command line.
    defaults: dict[str, Any] = {"tornado_settings": {"page_config_hook": _without_nbgrader}}
    if os.name != "nt":
        # Away from a terminal, as under nohup, Jupyter would start login shells, which set the PATH afresh.
        defaults["terminado_settings"] = {"shell_command": [os.environ.get("SHELL") or "sh"]}
    LabApp.serverapp_config = LabApp.serverapp_config | defaults
    logging.getLogger("ServerApp").addFilter(_is_worth_logging)
    os.chdir(folder)
    # A container's only user is often root, whom Jupyter would turn away. The server still demands its token.
    root = hasattr(os, "geteuid") and os.geteuid() == 0
    settings = {
        "--ServerApp.root_dir": folder,
        "--LabApp.default_url": f"/lab/tree/{quote(first_page.as_posix())}",
        "--ServerApp.port": options.port,
        "--ServerApp.allow_root": root or None,
    }
    settings |= dict(setting.split("=", 1) for setting in options.settings)
    arguments = [f"{name}={value}" for name, value in settings.items() if value is not None]
    if options.no_browser:
        arguments.append("--no-browser")
    LabApp.launch_instance(argv=arguments)


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Return False for the line that Jupyter logs for a lesson's draft, which is written at each pause in typing."""
    return record.levelno >= logging.ERROR or DRAFTS not in record.getMessage()


def _without_nbgrader(_: object, page: dict[str, Any]) -> dict[str, Any]:
    """Return JupyterLab's page settings without nbgrader's extension, which is for instructors and its exchange."""
    extensions = [each for each in page["federated_extensions"] if each["name"] != "@jupyter/nbgrader"]
    return page | {"federated_extensions": extensions}
