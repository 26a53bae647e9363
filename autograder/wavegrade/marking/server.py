"""`wavegrade mark`: nbgrader's formgrader, with our first page and no button that acts on a course's folder."""

import os
from collections.abc import Sequence
from pathlib import Path

from jupyter_server.extension.application import ExtensionApp
from nbconvert.exporters import HTMLExporter
from nbgrader.server_extensions.formgrader import apihandlers
from nbgrader.server_extensions.formgrader import handlers as stock
from nbgrader.server_extensions.formgrader.formgrader import FormgradeExtension
from tornado.web import StaticFileHandler

from wavecheck.student.search_path import path_with_our_commands
from wavegrade.marking import handlers
from wavegrade.marking.saves import SAVES
from wavegrade.marking.session import Session
from wavegrade.results.opening import open_index
from wavegrade.results.publish import publish

HERE = Path(__file__).parent


def mark(out: Path, marker: str, server_options: Sequence[str]) -> None:
    """Serve until Ctrl-C. Each save writes the grade files before it is answered, so any other end loses nothing."""
    with open_index(out) as index:
        MarkingServer.session = Session(publish(index), marker)  # The last run may have been killed before it wrote.
    print(f"Each mark is saved as {marker}'s, and written to the grade files, as you give it.")
    print("Stop with Ctrl-C.", flush=True)
    root = index.folder.root
    os.chdir(root)
    os.environ["PATH"] = path_with_our_commands()
    options = ["--ServerApp.root_dir=.", "--ServerApp.answer_yes=True"]
    if os.geteuid() == 0:  # A container's only user is often root. The server still demands its token.
        options.append("--ServerApp.allow_root=True")
    given = {option.partition("=")[0] for option in server_options}
    MarkingServer.launch_instance([*(each for each in options if each.partition("=")[0] not in given), *server_options])
    with open_index(root) as index:
        publish(index).print_summary(out)


class MarkingServer(ExtensionApp):
    """A Jupyter server with nbgrader's formgrader and nothing else."""

    name = "wavegrade"
    default_url = "/formgrader/gradebook"
    load_other_extensions = False
    session: Session

    @classmethod
    def get_extension_package(cls) -> str:
        """Return the module in which Jupyter finds this extension."""
        return __name__

    def initialize_handlers(self) -> None:
        """Set up nbgrader's formgrader, with our pages and saves in place of its own."""
        server = self.serverapp
        assert server is not None
        formgrader = FormgradeExtension(parent=server)
        formgrader.root_dir, formgrader.log = server.root_dir, server.log
        formgrader.initialize([])
        formgrader.init_tornado_settings(server.web_app)
        server.web_app.settings["wavegrade_session"] = self.session
        server.web_app.settings["nbgrader_exporter"] = HTMLExporter(
            template_name="formgrade",
            template_file="submission.html.j2",
            extra_template_basedirs=[stock.template_path],
            extra_template_paths=[str(HERE / "templates"), stock.template_path],
        )
        self.handlers += [
            *((path, SAVES[handler]) for path, handler in apihandlers.default_handlers if handler in SAVES),
            *((path, handler) for path, handler in apihandlers.default_handlers if _only_reads(handler)),
            (r"/formgrader/static/(.*)", StaticFileHandler, {"path": stock.static_path}),
            (r"/formgrader/wavegrade/(.*)", StaticFileHandler, {"path": HERE / "static"}),
            (r"/formgrader/submissions/(\w+)/(next|prev)(_incorrect)?/?", handlers.Neighbour),
            (r"/formgrader/submissions/(\w+)/?", handlers.Submission),
            (r"/formgrader/files/([0-9a-f]{64})/([^/]+)", handlers.StoredFile),
            (r"/(?:lab|formgrader(?!/api/).*)", handlers.FirstPage),
        ]


def _only_reads(handler: type) -> bool:
    """Return True for a handler that changes nothing. Any other would make a release or a grade that is not ours."""
    return not {"post", "put"} & vars(handler).keys()


def _jupyter_server_extension_points() -> list[dict[str, object]]:
    """Tell Jupyter Server that this module provides the `MarkingServer` extension."""
    return [{"module": __name__, "app": MarkingServer}]
