"""Gather the site's pages, build them out of sight, and only then put them in the folder that was asked for."""

import contextlib
import os
import posixpath
import re
import shutil
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from urllib.parse import quote

import nbformat

from wavecheck.markdown import relink
from wavegrade.authoring.release import release
from wavegrade.cache import CACHE_FOLDER, Cache
from wavegrade.course.course import Course
from wavegrade.course.declarations import read_source
from wavegrade.errors import Refusal
from wavegrade.settings import Settings
from wavegrade.site import colab, folder, pages, running, theme
from wavegrade.site.hide_answers import Answer, answers_in, prose_without_answers, without_answers
from wavegrade.site.notebook import Notebook, is_example
from wavegrade.site.repository import HOST_PACKAGE, PICTURES, Repository
from wavegrade.site.secrets import secrets_of

_REPORTS = "check-reports"
_WELCOME = "-welcome"


def build(
    course: Course,
    settings: Settings,
    only: Sequence[str],
    out: Path,
    repository: Repository | None,
    wavefronts: Repository | None = None,
    *,
    cache_folder: Path | None = None,
) -> list[str]:
    """Write the site to `out`, and return a line for each thing that its author should know.

    The copies for Colab install from `wavefronts`, or else from the course's `repository`, if that has the package.
    """
    wavefronts = wavefronts or (repository if (course.root / HOST_PACKAGE).is_dir() else None)
    folder.require_ours(out)
    cache = Cache(cache_folder or course.root / CACHE_FOLDER / "site")
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary).resolve()
        paths = release(course, settings, only, scratch / "released")
        sources = _sources(course)
        answers = answers_in(sources)
        paths = sorted(paths, key=lambda path: (_WELCOME not in path.stem, path.name))
        notebooks = [_read_notebook(course, path, answers) for path in paths]
        by_origin = {each.origin: each for each in notebooks}
        markdown = _MarkdownPages(course, repository, wavefronts, by_origin, sources, scratch / "pages")
        title = markdown.write(settings.seed, cache)
        markdown.notes += theme.render(markdown.root, title, scratch / "site", cache)
        for notebook in notebooks:
            shutil.copyfile(notebook.path, scratch / "site" / f"{notebook.key}.ipynb")
            if notebook.checks.exists():
                shutil.copy(notebook.checks, scratch / "site" / notebook.path.parent.name)
            if wavefronts:
                text = nbformat.writes(colab.copy_for_colab(notebook, repository, wavefronts, markdown.notebooks))
                _write(scratch / "site" / colab.place(notebook), text)
        _write(scratch / "site" / ".nojekyll", "")  # GitHub Pages would otherwise drop _static/
        folder.replace(out, scratch / "site")
    if repository and not wavefronts:
        markdown.notes.append(
            "The site has no links to Colab. For those, give Wavefronts' repository as --install-from."
        )
    elif repository and not repository.on_github:
        markdown.notes.append("Colab opens links only to GitHub, so each lesson offers its copy as a download.")
    return markdown.notes


def _sources(course: Course) -> dict[Path, nbformat.NotebookNode]:
    """Read every source notebook, also those that the site leaves out: their answers are private too."""
    sources = {}
    for path in course.notebooks():
        with contextlib.suppress(Refusal, ValueError):  # a broken draft, which is not on the site
            sources[path] = read_source(path)
    return sources


def _read_notebook(course: Course, path: Path, answers: Sequence[Answer]) -> Notebook:
    """Read a released notebook and its source, and work out the text that its page may show."""
    name = Path(path.parent.name, path.name)
    origin = Path(os.path.relpath(course.released / name, course.root)).as_posix()
    released = nbformat.read(path, 4)
    source = read_source(course.source / name)
    numbers = {cell.id: number for number, cell in enumerate(source.cells)}
    shown = []
    for cell in released.cells:
        place = (course.source / name, numbers.get(cell.id, -1))
        if cell.cell_type == "code":
            shown.append(without_answers(cell.source, answers, place, keep_accesses=is_example(cell)))
        else:
            shown.append(prose_without_answers(cell.source, answers, place))
    return Notebook(path, origin, released, source, tuple(shown))


@dataclass
class _MarkdownPages:
    """The site as Markdown, in `root`. A page's name is its path there, less the suffix."""

    course: Course
    repository: Repository | None
    wavefronts: Repository | None
    notebooks: dict[str, Notebook]
    sources: dict[Path, nbformat.NotebookNode]
    root: Path
    notes: list[str] = field(default_factory=list)

    def write(self, seed: str | None, cache: Cache) -> str:
        """Write every page, and return the site's title."""
        front, guides = self._write_guides(seed)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            results = pool.map(partial(running.run, cache=cache), self.notebooks.values())
            runs = dict(zip(self.notebooks.values(), results, strict=True))
        sections: dict[str, list[str]] = {}
        for notebook, run in runs.items():
            to_colab = pages.colab_link(notebook, self.repository) if self.wavefronts else None
            page = pages.lesson_page(notebook, run, to_colab, partial(self._link_target, notebook.key))
            _write(self.root / f"{notebook.key}.md", page)
            entry = f"Welcome <{notebook.key}>" if _WELCOME in notebook.path.stem else notebook.key
            sections.setdefault(notebook.path.parent.name.capitalize(), []).append(entry)
        if reports := pages.reports_page(runs):
            _write(self.root / f"{_REPORTS}.md", reports)
        sections["Guides"] = [_REPORTS, *guides] if reports else guides
        _write(self.root / "index.md", f"{front}\n\n{pages.contents(sections)}")
        heading = re.search(r"^# (.+)", front, re.M)
        return heading[1] if heading else self.course.id

    def _write_guides(self, seed: str | None) -> tuple[str, list[str]]:
        """Write docs/. Returns the front page's text, and the guides' names in the order of its table of them."""
        given = "\n".join(notebook.text for notebook in self.notebooks.values())
        secrets = secrets_of(list(self.sources.values()), given)
        answers = answers_in(self.sources)
        texts = {}
        for origin, name in self._page_names().items():
            text = secrets.without_examples((self.course.root / origin).read_text(encoding="utf-8-sig"))
            if secrets.in_text(text):
                raise Refusal(f"{origin} quotes a solution or a model answer, which the site would publish. Reword it.")
            if seed and re.search(rf"""["'`=]{re.escape(seed)}["'`\s]""", text):
                raise Refusal(f"{origin} shows your seed, which the site would publish. Choose another seed.")
            texts[name] = relink(prose_without_answers(text, answers), origin, partial(self._link_target, name))
        front = texts.pop("index", f"# {self.course.id}")
        for name, text in texts.items():
            _write(self.root / f"{name}.md", text)
        return front, sorted(texts, key=lambda name: (name not in front, front.rfind(f"{name}.md")))

    def _page_names(self) -> dict[str, str]:
        """Return the name of the page for each Markdown file of the course."""
        front = {"README.md": "index"} if (self.course.root / "README.md").is_file() else {}
        return front | {f"docs/{path.name}": f"docs/{path.stem}" for path in sorted(self.course.root.glob("docs/*.md"))}

    def _link_target(self, page: str, path: str) -> str | None:
        """Return the address at which `page` finds the course's file `path`.

        A folder of lessons stands for its first.
        """
        inside = (each.key for origin, each in self.notebooks.items() if f"{origin}/".startswith(f"{path}/"))
        file = self.course.root / path
        if name := self._page_names().get(path) or next(inside, None):
            target = f"{name}.md"
        elif not path.startswith("../") and (picture := self._picture(file)):
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(picture, self.root / path)
            target = path
        elif path.startswith("../") or not file.exists():
            if not file.is_relative_to(self.course.released) or not self._source_of(file).exists():
                self.notes.append(f"{page} links to {path}, which is not in the course. The site has no link there.")
            return None
        else:
            return self.repository.file(path) if self.repository else None
        return quote(posixpath.relpath(target, posixpath.dirname(page) or "."))

    def _picture(self, file: Path) -> Path | None:
        """Return the picture's file, or None.

        A lesson's comes from source/, since notebooks/ may be stale or missing.
        """
        places = [self._source_of(file), file] if file.is_relative_to(self.course.released) else [file]
        return next((each for each in places if each.suffix.lower() in PICTURES and each.is_file()), None)

    def _source_of(self, released: Path) -> Path:
        """Return the path in source/ of a released file."""
        return self.course.source / released.relative_to(self.course.released)


def _write(path: Path, text: str) -> None:
    """Write a text file, and any folders above it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
