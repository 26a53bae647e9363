"""Markdown pages to HTML, by Sphinx with MyST and the Furo theme."""

import io
import zipfile
from pathlib import Path
from typing import Any, ClassVar

from pygments.lexer import bygroups, inherit, using
from pygments.lexers import CudaLexer, PythonLexer
from pygments.token import String
from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace, patch_docutils

from wavegrade.cache import Cache

_WARNINGS = ".warnings"
_SETTINGS = {
    "extensions": ["myst_parser"],
    "myst_enable_extensions": ["dollarmath", "amsmath"],
    "myst_dmath_double_inline": True,
    "myst_heading_anchors": 4,
    "smartquotes": False,
    # A guide quotes fragments and messages, which a lexer may stumble on.
    "suppress_warnings": ["misc.highlighting_failure", "myst.header"],
    "highlight_language": "text",
    "html_theme": "furo",
    "pygments_dark_style": "github-dark",
    "html_static_path": [str(Path(__file__).with_name("static"))],
    "html_css_files": ["site.css"],
    "html_js_files": [(name, {"defer": "defer"}) for name in ("sweep.js", "figures.js")],
    "html_copy_source": False,
    "html_show_copyright": False,
    "html_use_index": False,
}


class _LessonLexer(PythonLexer):
    """Python, in which a raw string in three quotes is CUDA C."""

    tokens: ClassVar[dict[str, Any]] = {
        "root": [
            (r"\A(%%cuda.*\n)([\s\S]*)", bygroups(String, using(CudaLexer))),
            (r"(r''')([\s\S]*?)(''')", bygroups(String, using(CudaLexer), String)),
            inherit,
        ]
    }


def render(pages: Path, title: str, out: Path, cache: Cache) -> list[str]:
    """Write the HTML for the Markdown in `pages`, and return Sphinx's warnings.

    Every page has the side bar and is in the search index, so a change to one page writes them all.
    """

    def make() -> bytes:
        """Run Sphinx, and return a zip of its output and its warnings, for the cache."""
        warnings = _run_sphinx(pages, title, out)
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr(_WARNINGS, warnings)
            for name, content in _files_in(out).items():
                archive.writestr(name, content)
        return buffer.getvalue()

    with zipfile.ZipFile(io.BytesIO(cache.get("html.zip", [title, _files_in(pages)], make))) as archive:
        archive.extractall(out, [name for name in archive.namelist() if name != _WARNINGS])
        return archive.read(_WARNINGS).decode().splitlines()


def _files_in(folder: Path) -> dict[str, bytes]:
    """Return the content of each file below a folder, by its path from there."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _run_sphinx(pages: Path, title: str, out: Path) -> str:
    """Build the Markdown in `pages` into `out`, and return Sphinx's warnings."""
    settings = {**_SETTINGS, "project": title, "html_title": title}
    (pages / "conf.py").write_text("\n".join(f"{name} = {value!a}" for name, value in settings.items()))
    warnings = io.StringIO()
    with patch_docutils(pages), docutils_namespace():
        sphinx = Sphinx(pages, pages, out, pages / ".doctrees", "html", status=None, warning=warnings)
        sphinx.add_lexer("lesson", _LessonLexer)
        sphinx.build()
    return warnings.getvalue().replace(f"{pages}/", "")
