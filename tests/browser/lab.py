"""Drive `wavefront lab` in Chromium, as a student does."""

import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
from playwright.sync_api import Locator, Page, ViewportSize, expect, sync_playwright

from wavecheck.student.unsaved import draft_of
from wavecheck.student.workspace import KEPT, originals

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
LAPTOP: ViewportSize = {"width": 1280, "height": 720}
PATIENCE_MS = 180_000


class Lab:
    """One browser tab on a running JupyterLab whose files are in `folder`."""

    def __init__(self, page: Page, folder: Path) -> None:
        self.page = page
        self.folder = folder

    @property
    def notebook(self) -> Locator:
        return self.page.locator(f"[id='{self.page.evaluate('jupyterapp.shell.currentWidget.id')}']")

    def command(self, name: str, **arguments: Any) -> None:
        self.page.evaluate(
            "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }", [name, arguments]
        )

    def open(self, name: str) -> None:
        """Open the notebook with this file name, wherever it is in the folder, and wait for its kernel."""
        path = next(self.folder.rglob(name)).relative_to(self.folder).as_posix()
        self.command("docmanager:open", path=path)
        self.page.wait_for_function(
            """path => {
                const panel = jupyterapp.shell.currentWidget;
                return panel?.context?.path === path && panel.context.isReady &&
                    panel.sessionContext.session?.kernel?.status === "idle";
            }""",
            arg=path,
        )

    def open_afresh(self, name: str) -> None:
        """Close every notebook, end its kernel, and open this lesson as it was released."""
        self.page.evaluate("""async () => {
            for (const panel of [...jupyterapp.shell.widgets("main")]) if (panel.context) panel.dispose();
            await jupyterapp.serviceManager.sessions.shutdownAll();
        }""")
        self.command("apputils:dismiss-notification")
        shutil.rmtree(self.folder / KEPT, ignore_errors=True)
        shutil.copy(next(originals().rglob(name)), next(self.folder.rglob(name)))
        self.open(name)

    def run_command(self, *arguments: str) -> str:
        """What `wavefront` prints when it is run in the student's folder."""
        command = [sys.executable, "-m", "wavefront", *arguments]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=True).stdout

    def accept(self, command: str, button: str | re.Pattern[str]) -> None:
        """Run a command that asks first, and press this button in its dialog."""
        self.page.evaluate("name => { window.asked = jupyterapp.commands.execute(name) }", command)
        self.page.locator(".jp-Dialog-footer button").filter(has_text=button).click()
        self.page.evaluate("async () => { await window.asked }")

    def text(self, cell_id: str) -> str:
        return next("".join(cell["source"]) for cell in self.cells() if cell["id"] == cell_id)

    def come_back_later(self) -> None:
        """Save every notebook, end every kernel and load the page afresh."""
        self.page.evaluate("""async () => {
            for (const panel of jupyterapp.shell.widgets("main")) await panel.context?.save();
            await jupyterapp.serviceManager.sessions.shutdownAll();
        }""")
        self.reload()

    def reload(self) -> None:
        """Load the page afresh, and save nothing."""
        self.page.reload()
        _wait_for_lab(self.page)

    def wait_for_draft(self, name: str, words: str) -> None:
        """Wait until the draft of this lesson has these words, or with "" until it is empty."""
        draft = draft_of(next(self.folder.rglob(name)))
        for _ in range(PATIENCE_MS // 100):
            text = draft.read_text(encoding="utf-8") if draft.exists() else ""
            if (words in text) if words else not text:
                return
            self.page.wait_for_timeout(100)
        raise TimeoutError(f"the draft of {name} never came to say {words!r}")

    def cells(self) -> list[dict[str, Any]]:
        """The open notebook's cells as they would be saved."""
        return self.page.evaluate("jupyterapp.shell.currentWidget.content.model.toJSON().cells")

    def cell(self, cell_id: str) -> Locator:
        """Select the cell with this id, scroll to it and return its locator."""
        index = [cell["id"] for cell in self.cells()].index(cell_id)
        self.page.evaluate("index => { jupyterapp.shell.currentWidget.content.activeCellIndex = index }", index)
        cell = self.notebook.locator(".jp-Cell").nth(index)
        cell.scroll_into_view_if_needed()
        return cell

    def type(self, cell_id: str, text: str) -> None:
        """Replace a cell's source through its editor."""
        self.cell(cell_id).locator(".cm-content").focus()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(text)

    def run(self, cell_id: str) -> Locator:
        """Run one cell to its end and return the locator of its output."""
        cell = self.cell(cell_id)
        self.command("notebook:run-cell")
        return cell.locator(".jp-OutputArea").first

    def run_all(self, until: str | None = None) -> None:
        """Run each code cell, past any that fails, and stop before the cell whose id is `until`."""
        for cell in self.cells():
            if cell["id"] == until:
                break
            if cell["cell_type"] == "code":
                self.run(cell["id"])


@contextmanager
def start_lab(scratch: Path, notebooks: Iterable[Path] = ()) -> Iterator[Lab]:
    """Run `wavefront lab` with all its files under `scratch`; `notebooks` are copied in beside the lessons."""
    folder = Path(scratch) / "work"
    folder.mkdir(parents=True)
    for notebook in notebooks:
        shutil.copy(notebook, folder)
    with serve(Path(scratch), "wavefront", "lab", folder) as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(viewport=LAPTOP)
        page.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS / 3)
        page.goto(url)
        _wait_for_lab(page)
        page.wait_for_function("jupyterapp.shell.currentWidget?.context?.path.endsWith('welcome.ipynb')")
        yield Lab(page, folder)
        browser.close()


def _wait_for_lab(page: Page) -> None:
    page.wait_for_function("window.jupyterapp")
    page.evaluate("async () => { await jupyterapp.restored }")
    expect(page.locator("#jupyterlab-splash")).to_have_count(0)


@contextmanager
def serve(scratch: Path, program: str, *arguments: str | Path) -> Iterator[str]:
    """Run one of our commands that starts a Jupyter server, on a free local port; yield its address with the token."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    token = secrets.token_hex(16)
    log = scratch / "server.log"
    environment = os.environ | _private_jupyter(scratch, port, token)
    command = [str(Path(sys.executable).with_name(program)), *map(str, arguments)]
    with log.open("w") as output:
        server = subprocess.Popen(command, env=environment, stdout=output, stderr=subprocess.STDOUT)
    try:
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while not _listening(port):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{program} did not start:\n{log.read_text()}")
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}/?token={token}"
    finally:
        if server.poll() is None:
            family = [*psutil.Process(server.pid).children(recursive=True), psutil.Process(server.pid)]
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            psutil.wait_procs(family, timeout=10)


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _private_jupyter(scratch: Path, port: int, token: str) -> dict[str, str]:
    """Write settings that keep this server apart from the user's own and off the network; return their variables."""
    config = {
        "ServerApp": {"ip": "127.0.0.1", "port": port, "port_retries": 0, "open_browser": False},
        "IdentityProvider": {"token": token},
        "LabApp": {
            "open_browser": False,
            "expose_app_in_browser": True,
            "news_url": None,
            "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
            "extension_manager": "readonly",
        },
    }
    settings = "config/lab/user-settings/@jupyterlab"
    files = {
        "config/jupyter_server_config.json": config,
        "config/jupyter_lab_config.json": config,
        f"{settings}/apputils-extension/notification.jupyterlab-settings": {"fetchNews": "false"},
    }
    for name, content in files.items():
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        (scratch / name).write_text(json.dumps(content))
    return {
        "JUPYTER_CONFIG_DIR": str(scratch / "config"),
        "JUPYTER_DATA_DIR": str(scratch / "data"),
        "JUPYTER_RUNTIME_DIR": str(scratch / "runtime"),
        "IPYTHONDIR": str(scratch / "ipython"),
        "WAVEFRONT_BACKEND": "sim",
        # Neither `uv run` nor an activated environment has put our commands there.
        "PATH": os.pathsep.join(folder for folder in os.get_exec_path() if Path(folder) != Path(sys.executable).parent),
    }
