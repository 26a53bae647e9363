"""Mark written answers and settle a flag in nbgrader's formgrader, in Chromium."""

import subprocess
import sys
from collections import namedtuple
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.lab import CHROMIUM, PATIENCE_MS, serve
from tests.support.toy import ROOT, grades, read, save, table
from wavegrade.cli import main
from wavegrade.course.course import Course
from wavegrade.results.report import Memo
from wavegrade.results.templating import templates
from wavegrade.sample.draft import StudentCopy

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")]

ANSWER = "Because d < 2 is <b>border</b>, 1000*1000*2000 times."
LONG_NAME = "学生" + "W" * 68
READY = 'window.formgrader?.grades?.loaded && formgrader.comments.loaded && document.activeElement.id === "question"'


def imported(out):
    return {line["SIS Login ID"]: line["wavefronts"] for line in table(out / "lms/canvas-wavefronts.csv")[1:]}


def test_a_mark_and_a_comment_reach_the_grades_and_the_feedback(tmp_path):
    _, (lesson,) = Course(ROOT).lessons({}, ["03"])
    draft = StudentCopy(lesson, read(ROOT / f"source/{lesson.key}.ipynb"))
    draft.solve_all()
    draft.cell("question").source = ANSWER
    for student in ("student-01", "student-02"):
        save(tmp_path / "class" / student / draft.filename, draft)
    save(tmp_path / "class/student-03/answers.pdf", "%PDF")
    roster = save(tmp_path / "roster.csv", f"student,name\nstudent-01,Student One\nstudent-02,\nstudent-03,{LONG_NAME}")
    out, settings = tmp_path / "out", save(tmp_path / "settings.toml", "timezone = 'America/New_York'")
    grade = ["grade", *map(str, [tmp_path / "class", "--out", out, "--course", ROOT, "--settings", settings])]
    grade += ["--only", "03", "--roster", str(roster)]
    assert main(grade) == 0
    assert grades(out)["student-01", lesson.name]["score"] == "4"

    with serve(tmp_path, "wavegrade", "mark", str(out), "--marker", "x") as url, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page(viewport={"width": 1280, "height": 720})
        page.set_default_timeout(PATIENCE_MS)
        troubles = []
        page.on("pageerror", troubles.append)
        page.on("response", lambda reply: reply.status >= 400 and troubles.append(reply.url))
        page.on(
            "request", lambda asked: urlsplit(asked.url).netloc != urlsplit(url).netloc and troubles.append(asked.url)
        )
        page.goto(url)
        expect(page.get_by_text("Written answers to mark: 2")).to_be_visible(timeout=PATIENCE_MS)
        assert page.evaluate("document.documentElement.scrollWidth") <= 1280

        page.get_by_role("link", name="Student One").click()
        page.wait_for_function(READY)
        expect(page.locator("input#diagonal-points")).to_have_attribute("placeholder", "4")
        expect(page.get_by_text(ANSWER)).to_be_visible()
        expect(page.locator("blockquote", has_text="Model answer")).to_contain_text("Rubric")
        # Ctrl+. straight from the comment, while the score's save is still on its way.
        for key in ("1", ",", "5", "Tab", "Tab", *"Say why."):
            page.keyboard.press(key)
        with page.expect_navigation():
            page.keyboard.press("Control+.")
        page.wait_for_function(READY)
        expect(page.locator(".whose")).to_have_text("student-02")
        page.keyboard.type("15")
        page.keyboard.press("Control+.")
        expect(page.locator("#unsaved")).to_contain_text("a number from 0 to 2")
        page.get_by_role("button", name="Full credit").last.click()
        expect(page.locator("#unsaved")).to_have_count(0, timeout=PATIENCE_MS)
        page.keyboard.press("Control+Shift+F")
        expect(page.locator(".alert-warning")).to_contain_text("you flagged it", timeout=PATIENCE_MS)
        assert imported(out) == {"student-01": "5.5"}
        page.get_by_label("Handed in").fill("2030-03-03 09:30")
        with page.expect_navigation():
            page.get_by_role("button", name="Settle").click()
        expect(page.get_by_label("Handed in")).to_have_value("2030-03-03 09:30 EST")
        expect(page.locator(".alert-warning")).to_have_count(0)
        page.wait_for_function(READY)
        with page.expect_navigation():
            page.get_by_role("link", name="Next").click()

        expect(page.locator(".alert-warning")).to_contain_text("answers.pdf")
        with page.expect_download() as download:
            page.get_by_role("link", name="answers.pdf").click()
        assert download.value.path().read_text() == "%PDF"
        for score, answer in [("60", "must be a number from 0 to 6"), ("3", "Settled:")]:
            page.get_by_label("Final score").fill(score)
            page.get_by_role("button", name="Settle").click()
            expect(page.get_by_text(answer)).to_be_visible(timeout=PATIENCE_MS)
        assert not troubles

    # The server has been killed, with no chance to write anything more.
    assert imported(out) == {"student-01": "5.5", "student-02": "6", "student-03": "3"}
    assert [row["score"] for row in grades(out).values()] == ["5.5", "6", "3"]
    assert "Say why." in (out / "feedback/student-01.html").read_text()
    assert [(each["mark"], each["marker"]) for each in table(out / "marks.csv")] == [("1.5", "x"), ("2", "x")]
    assert main(grade) == 0
    assert [row["score"] for row in grades(out).values()] == ["5.5", "6", "3"]
    subprocess.run([sys.executable, "-m", "nbgrader", "generate_feedback", "wavefronts"], cwd=out, check=True)
    for path in ("student-01.html", f"student-01/{lesson.key}.html"):
        page = (out / "feedback" / path).read_text()
        assert "Say why." in page and "Rubric" not in page and "award" not in page


def test_the_report_of_fourteen_lessons_leaves_room_for_names():
    lessons = [namedtuple("Lesson", "name")(f"{number:02}-lesson") for number in range(1, 15)]
    student = SimpleNamespace(id="4711", name="Alphabetical, Student")
    row = namedtuple("Row", "lesson score rounded counted penalty")
    rows = tuple(row(each, 10.25, 10.25, True, 1.25) for each in lessons)
    page = templates.from_string(
        "{% extends 'page.html' %}{% import 'tables.html' as tables %}{% block content %}"
        "{{ tables.students(by_student, lessons, address, memo) }}{% endblock %}"
    ).render(
        by_student=SimpleNamespace(items=lambda: [(student, rows)]),
        lessons=lessons,
        memo=Memo(),
        address=lambda row: "#",
    )
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=CHROMIUM).new_page(viewport={"width": 1280, "height": 720})
        tab.set_content(page)
        assert tab.locator("td").first.bounding_box()["width"] >= 200
        assert tab.evaluate("document.documentElement.scrollWidth") <= 1280
