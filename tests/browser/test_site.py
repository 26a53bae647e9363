"""The real course's site, built once and read in Chromium from its files, with no server and no kernel."""

import base64
import gzip
import html
import json
import re
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.lab import CHROMIUM
from tests.support.lessons import LESSONS, PAGES, ROOT
from wavegrade.authoring.starters import written_lines
from wavegrade.course.course import Course
from wavegrade.settings import Settings
from wavegrade.site.build import build
from wavegrade.site.repository import Repository

pytestmark = pytest.mark.slow
ADDRESS = "https://github.com/some-school/wavefronts"
SEED = "words that only the instructor knows"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    out = tmp_path_factory.mktemp("site")
    return out, build(
        Course(ROOT), Settings(seed=SEED), (), out, Repository(ADDRESS), cache_folder=tmp_path_factory.mktemp("cache")
    )


@pytest.fixture
def site(built):
    return built[0]


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


def page_of(site, lesson):
    return site / lesson.path.parent.name / f"{lesson.name}.html"


def words(path):
    return "".join(html.unescape(re.sub(r"<[^<>]*>", "", path.read_text(encoding="utf-8"))).split())


class Links(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.targets, self.anchors = [], {"", "top"}
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.targets += [value for name, value in attributes if name in ("href", "src")]
        self.anchors |= {value for name, value in attributes if name == "id"}


def test_the_build_has_nothing_to_report(built):
    assert built[1] == []


def test_no_link_is_broken(site):
    pages = {path: Links(path) for path in site.rglob("*.html")}
    elsewhere = {f"{ADDRESS}/blob/HEAD/": ROOT}
    elsewhere["https://colab.research.google.com/github/some-school/wavefronts/blob/gh-pages/"] = site
    for path, links in pages.items():
        for target in links.targets:
            for start, folder in elsewhere.items():
                if target.startswith(start):
                    assert (folder / unquote(urlsplit(target.removeprefix(start)).path)).exists(), target
            if not (link := urlsplit(target)).scheme:
                file = (path.parent / unquote(link.path)).resolve() if link.path else path
                assert file.is_file(), (path.name, target)
                assert not link.fragment or link.fragment in pages[file].anchors, (path.name, target)


@pytest.mark.parametrize("lesson", PAGES, ids=lambda lesson: lesson.name)
def test_a_page_has_each_cell_and_figure_and_a_link_to_colab(site, lesson):
    path = page_of(site, lesson)
    markup, text = path.read_text(encoding="utf-8"), words(path)
    code = [cell for cell in lesson.released.cells.values() if cell.kind == "code"]
    shortened = [cell for cell in code if "".join(cell.text.split()) not in text]
    assert len(shortened) <= min(3, markup.count("gives away a graded answer"))
    assert all("".join(cell.text.split("\n")[0].split()) in text for cell in shortened)
    figures = [cell for cell in code if re.search(r"wf\.(figures\.|plot_|animate)", cell.text)]
    assert len(re.findall(r'<div class="output">(<div class="sweep".*?>)?<(img|svg)', markup)) >= len(figures)
    assert f'/colab/{lesson.path.parent.name}/{lesson.path.name}">Open in Colab' in markup
    assert markup.count("What this check says of the starter") == len(lesson.answers)


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.name)
def test_a_lesson_prints_its_stored_results_in_their_order(site, lesson):
    markup = page_of(site, lesson).read_text(encoding="utf-8")
    printed = iter(map(html.unescape, re.findall(r'<div class="output"><pre>(.*?)</pre>', markup, re.S)))
    stored = [cell for cell in lesson.cells.values() if "nbval-check-output" in cell.tags]
    assert stored and [cell.id for cell in stored if cell.printed.rstrip() not in printed] == []


def test_nothing_private_is_in_any_file(site):
    everything = "".join(words(path) for path in site.rglob("*") if path.suffix in (".html", ".ipynb", ".js"))
    given = "".join("".join(cell.text.split()) for page in PAGES for cell in page.released.cells.values())
    answers = [cell for lesson in LESSONS for cell in lesson.cells.values() if cell.nbgrader.get("solution")]
    lines = {"".join(line.split("//")[0].split()) for cell in answers for line in cell.text.split("\n")}
    private = {line for line in lines if len(line) > 15 and line not in given and not line.startswith(("#", "<!--"))}
    assert len(private) > 50
    private |= {"".join(SEED.split()), "BEGINHIDDENTESTS"}
    assert [line for line in private if line in everything] == []
    pages = [path for path in site.rglob("*") if path.suffix in (".html", ".ipynb")]
    marked = {path.relative_to(site).as_posix() for path in pages if "BEGINSOLUTION" in words(path)}
    assert marked == {"docs/authoring.html"}, "only the guides' own examples have markers"


def test_no_page_has_most_of_an_answer_though_a_later_lesson_restates_it(site):
    pages = {path.name: words(path) for path in site.rglob("*.html")}
    for cell in (cell for lesson in LESSONS for cell in lesson.cells.values() if cell.nbgrader.get("solution")):
        lines = {"".join(re.split("//|#", line)[0].split()) for line in written_lines(cell.text)}
        lines = {line for line in lines if len(line) > 8 and not re.search(r"threadIdx|t>=count|syncthreads", line)}
        if cell.kind == "code" and len(lines) > 1:
            shown = [name for name, text in pages.items() if 2 * sum(line in text for line in lines) > len(lines)]
            assert shown == [], cell.id


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.name)
def test_each_comparison_is_shown(site, lesson):
    markup = page_of(site, lesson).read_text(encoding="utf-8")
    compared = [cell for cell in lesson.released.cells.values() if cell.kind == "code" and "wf.compare(" in cell.text]
    assert len(re.findall(r">against [^<]*</td>", markup)) == len(compared)
    assert "This output quotes the answer" not in markup and "different results" not in markup


def test_on_a_phone_each_figure_has_its_full_size_and_can_be_fitted_in(site, browser):
    page = browser.new_page(viewport={"width": 390, "height": 800})
    scales = """[...document.querySelectorAll(".output img, .output svg[role=img]")].map(figure =>
        figure.getBoundingClientRect().width / (figure.getAttribute("width") ?? figure.viewBox.baseVal.width))"""
    for lesson in PAGES:
        page.goto(page_of(site, lesson).as_uri())
        assert min(page.evaluate(scales), default=1) > 0.9, lesson.name
    page.goto((site / "wavefronts/00-welcome.html").as_uri())
    page.get_by_role("button", name="tap here to fit it in").first.click()
    assert page.locator(".sweep-frame svg").bounding_box()["width"] < 390


def test_the_sample_reports_name_mistakes(site):
    page = (site / "check-reports.html").read_text(encoding="utf-8")
    assert page.count("The smallest failing input") >= 4
    assert "checks pass" in page
    assert not re.search(r"\d \| ", page), "a report quotes a line of the slipped solution"


def test_each_page_fits_the_screen_and_needs_no_network(site, browser):
    page, trouble = browser.new_page(), []
    page.on("pageerror", trouble.append)
    page.on("request", lambda request: request.url.startswith("http") and trouble.append(request.url))
    for path in site.rglob("*.html"):
        page.goto(path.as_uri())
        assert page.evaluate("[...document.images].every(image => image.naturalWidth && image.alt)"), path.name
        for width, scheme in [(375, "dark"), (1366, "light")]:
            page.set_viewport_size({"width": width, "height": 768})
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate("[innerWidth, document.documentElement.scrollWidth]") == [width, width], path.name
            red = int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])
            assert (red < 128) == (scheme == "dark")
    assert trouble == []


def test_the_sweep_steps_and_plays(site, browser):
    page = browser.new_page()
    page.goto((site / "wavefronts/00-welcome.html").as_uri())
    frame, d = page.locator(".sweep-frame"), page.locator(".sweep-d")
    middle = frame.inner_html()
    page.get_by_role("slider").press("Home")
    page.get_by_role("slider").press("ArrowRight")
    expect(d).to_have_text("3")
    assert frame.inner_html() != middle
    page.get_by_role("button", name="Play").click()
    expect(d).not_to_have_text("3", timeout=60_000)


def test_a_visitor_steps_through_a_race_and_no_debugger_shows_an_answer(site, browser):
    page = browser.new_page()
    page.goto((site / "wavefronts/02-the-anti-diagonal-goes-all-at-once.html").as_uri())
    debugger = page.locator(".wfd")
    expect(debugger).to_contain_text("Race: one thread of in_place")
    debugger.get_by_text("if (i < 1").click()
    debugger.get_by_role("button", name="◀ line").click()
    expect(debugger.locator(".wfd-line.current")).to_contain_text("int i = blockIdx.y")
    shown = []
    for path in site.rglob("*.html"):
        for packed in re.findall(r'data-recording="([^"]+)"', path.read_text(encoding="utf-8")):
            shown.append(gzip.decompress(base64.b64decode(packed)).decode())
    assert {launch["kernel"] for text in shown for launch in json.loads(text)["launches"]} >= {"ring", "whisper"}
    assert not [text for text in shown if re.search("MISMATCH|one_pass|sweep_step", text)]


def test_search_finds_a_lesson(site, browser):
    page = browser.new_page()
    page.goto((site / "index.html").as_uri())
    page.get_by_placeholder("Search").fill("exon")
    page.keyboard.press("Enter")
    expect(page.locator("#search-results").get_by_role("link", name="Watch the Wavefront")).to_be_visible(
        timeout=60_000
    )
