"""The `wavegrade` command. Each subcommand imports its own module, since nbgrader takes a second to load."""

import argparse
import gc
import getpass
import io
import sys
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from wavecheck.grading.disk import is_full
from wavecheck.student.startup import skip_slow_imports
from wavefront.errors import Explained
from wavegrade.errors import Refusal

if TYPE_CHECKING:
    from wavegrade.course.course import Course
    from wavegrade.settings import Settings


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status. A refusal is printed without a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal can show every name.
    skip_slow_imports()
    parser = _parser()
    options, options_left = parser.parse_known_args(arguments)
    if options_left and options.run is not _mark:
        parser.error(f"unrecognized arguments: {' '.join(options_left)}")
    options.left = options_left
    if options.run is _grade or "results" in options:
        gc.set_threshold(1_000_000)  # A term is very many small records, which the collector would search too often.
    try:
        return options.run(options) or 0
    except (Explained, OSError) as error:
        fix = ". Free some space and run this again: nothing is lost." if is_full(error) else ""
        print(f"wavegrade: {error}{fix}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nStopped. The same command carries on from here.", file=sys.stderr)
        return 130


def _parser() -> argparse.ArgumentParser:
    """Return the parser of the `wavegrade` command line."""
    parser = argparse.ArgumentParser(
        prog="wavegrade", description="Hand out and grade the Wavefronts course, or one of your own."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, run: Callable[[argparse.Namespace], int | None], summary: str) -> argparse.ArgumentParser:
        """Add a subcommand that calls `run`, with the options on the course if it reads one. Return its parser."""
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.set_defaults(run=run)
        if run not in (_init, _mark, _settle, _sheets, _read_sheets, _reviewed):
            only = "these homeworks, assignments or lessons: week-1, beyond, or 01 02"
            command.add_argument("--only", nargs="+", action="extend", default=[], metavar="NAME", help=only)
            command.add_argument("--course", type=Path, metavar="DIR", help="the course's folder (default: this one)")
            command.add_argument("--settings", type=Path, metavar="FILE", help="default: wavegrade.toml in the course")
        return command

    command = add("init", _init, "start a course of your own, with an example lesson")
    command.add_argument("folder", type=Path, metavar="DIR", help="a new folder")

    add("check", _check, "try the solution, starter, mistakes and inputs of each exercise that you have declared")

    command = add("release", _release, "write the student notebooks from source/, or one file of them to post")
    where = "one zip to post (week-1-lessons.zip), or a new folder, in place of notebooks/"
    command.add_argument("--out", type=Path, metavar="ZIP|DIR", help=where)
    command.add_argument("--no-hints", action="store_true", help="leave out the hints that are folded under each task")
    command.add_argument("--install-from", metavar="URL", help="Wavefronts' repository: the zip gets copies for Colab")
    command.add_argument("--check", action="store_true", help="write nothing, and fail if the notebooks are stale")

    command = add("grade", _grade, "grade a class, or whatever has changed since the last run")
    command.add_argument(
        "submissions", type=Path, help="one subfolder a student, an nbgrader exchange, or an LMS's zip"
    )
    command.add_argument(
        "--out", type=Path, metavar="DIR", required=True, help="for grades, feedback and the gradebook"
    )
    command.add_argument("--roster", type=Path, metavar="CSV", help="the class list, with hand-in times if it has them")
    command.add_argument("--jobs", type=_count, metavar="N", help="notebooks at a time (default: one for each core)")
    command.add_argument("--force", action="store_true", help="run unchanged notebooks again too, and trust --only")
    command.add_argument("--no-sandbox", action="store_true", help="run student code even if no sandbox works here")

    command = add("mark", _mark, "mark written answers in nbgrader's formgrader; further options go to Jupyter")
    command.add_argument("results", type=Path, help="the folder that `wavegrade grade` wrote")
    command.add_argument("--marker", metavar="NAME", help="who gives these marks (default: your login)")

    command = add("sheets", _sheets, "share the unmarked written answers out, in a spreadsheet for each marker")
    command.add_argument("results", type=Path, help="the folder that `wavegrade grade` wrote")
    command.add_argument("--markers", nargs="+", action="extend", required=True, metavar="NAME", help="one sheet each")
    command.add_argument("--out", type=Path, metavar="DIR", required=True, help="a new folder, for the sheets")
    by = "give each marker whole questions, or a part of the class (default: %(default)s)"
    command.add_argument("--by", choices=["question", "class"], default="class", help=by)
    only = "these homeworks, assignments or lessons"
    command.add_argument("--only", nargs="+", action="extend", default=[], metavar="NAME", help=only)
    command.add_argument("--marked", action="store_true", help="include the answers that have a mark, to mark again")

    command = add("read-sheets", _read_sheets, "take in the marks and comments of sheets that have come back")
    command.add_argument("results", type=Path, help="the folder that `wavegrade grade` wrote")
    command.add_argument("sheets", type=Path, nargs="+", metavar="FILE", help=".xlsx, .ods, .xls or .csv")

    command = add("reviewed", _reviewed, "mark a pair of students with answers alike as reviewed")
    command.add_argument("results", type=Path, help="the folder that `wavegrade grade` wrote")
    command.add_argument("pair", nargs=2, metavar="STUDENT", help="two ids from copies.csv")
    command.add_argument("--comment", default="", metavar="TEXT", help="for the class report; no student sees it")
    command.add_argument("--undo", action="store_true", help="list the pair for review again")

    command = add("settle", _settle, "settle what needs a look in one notebook, or set its score")
    command.add_argument("results", type=Path, help="the folder that `wavegrade grade` wrote")
    command.add_argument("student", help="an id from grades.csv, or an e-mail address")
    command.add_argument("lesson", help="the start of its name: 03")
    command.add_argument("--score", metavar="N", help="the final score, with no late penalty taken from it")
    command.add_argument("--handed-in", metavar="TIME", help='when it was handed in: "2030-03-02 09:30"')
    command.add_argument("--comment", metavar="TEXT", help="for the student's feedback page")
    command.add_argument("--count", metavar="FILE", help="the attempt that is to count: a part of its path")
    command.add_argument("--undo", action="store_true", help="take back all that was decided for this lesson")

    command = add("quiz", _quiz, "write a sheet of pencil questions on each student's own kernel, and a key")
    command.add_argument("results", type=Path, help="the folder that `wavegrade grade` wrote")
    command.add_argument("--jobs", type=_count, metavar="N", help="notebooks at a time (default: one for each core)")
    command.add_argument("--no-sandbox", action="store_true", help="run student code even if no sandbox works here")

    command = add("sample", _sample, "make up a class to practise on, accidents included")
    command.add_argument("folder", type=Path, help="a new folder")
    command.add_argument("--students", type=_count, default=12, metavar="N", help="default: %(default)s")

    command = add("gradescope", _gradescope, "build an autograder zip for Gradescope")
    command.add_argument("--out", type=Path, default=Path("autograder.zip"), metavar="ZIP", help="default: %(default)s")

    command = add("site", _site, "build the course as a static site, with its figures drawn and no solutions")
    command.add_argument("--out", type=Path, metavar="DIR", required=True, help="a new folder, or an earlier site's")
    command.add_argument("--address", metavar="URL", help="the course's repository, for each lesson's link to Colab")
    command.add_argument("--install-from", metavar="URL", help="Wavefronts' repository, for a course of your own")
    return parser


def _count(text: str) -> int:
    """Read a whole number of at least 1, for argparse."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def _course(options: argparse.Namespace) -> "tuple[Course, Settings]":
    """Return the course and its settings, and put each homework's lessons in place of its name in --only."""
    from wavegrade.course.course import find_course
    from wavegrade.settings import FILE, read_settings

    if options.settings and not options.settings.is_file():
        raise Refusal(f"The settings file {options.settings} does not exist.")
    course = find_course(options.course)
    settings = read_settings(options.settings or course.root / FILE)
    words = [word for words in options.only for word in words.split(",") if word]
    _require_known(words, course, settings)
    options.only = settings.expand_homeworks(words)
    return course, settings


def _require_known(words: Sequence[str], course: "Course", settings: "Settings") -> None:
    """Refuse a word of --only that names no lesson and no homework, and list both kinds."""
    homeworks = [homework.name for homework in settings.homework]
    if others := [word for word in words if word not in homeworks]:
        course.notebooks()  # A course with none has a refusal of its own.
        try:
            course.notebooks(others)
        except Refusal as refusal:
            also = f"The homeworks are: {', '.join(homeworks)}" if homeworks else "The settings name no homework"
            raise Refusal(f"{refusal}\n{also}.") from None


def _require_new(folder: Path) -> None:
    """Refuse a folder that exists and is not empty."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise Refusal(f"{folder} exists already, and may hold someone's work. Name a new folder.")


def _init(options: argparse.Namespace) -> None:
    """Run `wavegrade init`: write a new course, with an example lesson."""
    from wavegrade.authoring.new_course import LESSON, write_course

    _require_new(options.folder)
    write_course(options.folder)
    print(f"Wrote a course. Its example lesson is {options.folder / LESSON}: edit that in JupyterLab.")
    print(
        f"Then, in {options.folder}, run `wavegrade check` and `wavegrade release`, and hand out notebooks/homework/."
    )


def _check(options: argparse.Namespace) -> int:
    """Run `wavegrade check`: test each declared exercise. Return 1 if there is a problem."""
    from wavegrade.check import check

    course, settings = _course(options)
    return 1 if check(course, settings.seed, options.only) else 0


def _release(options: argparse.Namespace) -> None:
    """Run `wavegrade release`: write the students' notebooks or a zip of them, or test that they are up to date."""
    from wavecheck.grading import handout
    from wavegrade.authoring.release import drift, release
    from wavegrade.posting import remove_hints
    from wavegrade.settings import Settings

    course, settings = _course(options)
    target = options.out or course.released
    if options.check and (options.no_hints or target.suffix.lower() == ".zip"):
        raise Refusal("--check compares a folder of notebooks, hints and all, with source/.")
    if target.suffix.lower() == ".zip":
        return _post(course, settings, options)
    if options.install_from is not None:
        raise Refusal("--install-from is for a file to post. Give --out a name that ends in .zip.")
    if not options.out:
        if options.only or options.no_hints:
            what = "--only would remove the other lessons" if options.only else "--no-hints would remove the hints"
            raise Refusal(f"{what} from notebooks/. Add --out lessons.zip for a file to post, or name a new folder.")
        plain = Settings(seed=settings.seed)  # notebooks/ is committed, so it never shows one instructor's points
        own = [f"`{name}`" for name in ("points", "limits", "term") if getattr(settings, name) != getattr(plain, name)]
        if own and not options.check:
            print(f"{target} leaves out your {', '.join(own)}. For notebooks to hand out, add --out lessons.zip.")
        settings = plain
    if options.check:
        if stale := drift(course, settings, options.only, target):
            raise Refusal("\n  ".join(["The student notebooks are stale. Run `wavegrade release`.", *stale]))
        print(f"{target} is up to date.")
        return
    if options.out:
        _require_new(target)
    written = release(course, settings, options.only, target)
    if options.no_hints:
        remove_hints(written)
    print(f"Wrote {len(written)} {'notebook' if len(written) == 1 else 'notebooks'} to {target}.")
    for folder in sorted({path.parent for path in written if path.with_suffix(handout.SUFFIX).exists()}):
        print(f"Hand out the whole of {folder}: each notebook needs the {handout.SUFFIX} file beside it.")
    if options.only:
        print("A lesson restates the answers that it needs from earlier ones, so hand them out in order.")


def _post(course: "Course", settings: "Settings", options: argparse.Namespace) -> None:
    """Write the zip of lessons to post, and say how students start from it."""
    from wavegrade.posting import write_posted_zip
    from wavegrade.site.repository import read_address

    repository = None if options.install_from is None else read_address(options.install_from)
    names = write_posted_zip(
        course, settings, options.only, options.out, hints=not options.no_hints, repository=repository
    )
    print(f"Wrote {options.out}, with {', '.join(names)}.")
    print(f'Post it. Students run `wavefront lab --from "{options.out.name}"`, and its README.txt has the other ways.')


def _grade(options: argparse.Namespace) -> int:
    """Run `wavegrade grade`: grade a download into a results folder. Return 1 if the grader failed on a notebook."""
    from wavegrade.grade.command import grade
    from wavegrade.intake.roster import read_roster
    from wavegrade.running.isolation import isolate

    course, settings = _course(options)
    roster = read_roster(options.roster, settings.zone) if options.roster else {}
    choices = {"only": options.only, "roster": roster, "workers": options.jobs, "force": options.force}
    secrets = [course.root, options.submissions, options.out, options.settings, options.roster]
    isolation = isolate(secrets, options.no_sandbox)
    rows = grade(course, settings, options.submissions, options.out, isolation=isolation, **choices)
    if failed := sum(row.score is None for row in rows):
        print(
            f"The grader failed on {failed} notebooks. Their notes say why; running again retries them.",
            file=sys.stderr,
        )
    return 1 if failed else 0


def _mark(options: argparse.Namespace) -> None:
    """Run `wavegrade mark`: serve the pages for marking written answers."""
    from wavegrade.marking.server import mark

    mark(options.results, options.marker or _login(), options.left)


def _login() -> str:
    """Return the user's login name, or "instructor" if the system has none."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "instructor"


def _sheets(options: argparse.Namespace) -> None:
    """Run `wavegrade sheets`: write a spreadsheet of written answers for each marker."""
    from wavegrade.marking.sheets_out import write_sheets

    _require_new(options.out)
    only = [word for words in options.only for word in words.split(",") if word]
    write_sheets(options.results, options.out, options.markers, only, options.by == "question", options.marked)


def _read_sheets(options: argparse.Namespace) -> int:
    """Run `wavegrade read-sheets`: take in the marks on returned sheets. Return 1 if an answer no longer exists."""
    from wavegrade.marking.sheets_in import read_sheets

    return 0 if read_sheets(options.results, options.sheets) else 1


def _reviewed(options: argparse.Namespace) -> None:
    """Run `wavegrade reviewed`: record that two students' similar answers have been looked at, or undo that."""
    from wavegrade.marking.reviewed import mark_reviewed

    student, other = options.pair
    mark_reviewed(options.results, student, other, None if options.undo else options.comment)


def _settle(options: argparse.Namespace) -> None:
    """Run `wavegrade settle`: record the instructor's decision on one student's lesson, or undo it."""
    from wavegrade.marking.settle import settle
    from wavegrade.term.decisions import DecisionInput

    values = DecisionInput(options.score, options.handed_in, options.comment, options.count)
    if options.undo and any(value is not None for value in values):
        raise Refusal("--undo takes back all that was decided, so give it no other option.")
    settle(options.results, options.student, options.lesson, None if options.undo else values)


def _quiz(options: argparse.Namespace) -> None:
    """Run `wavegrade quiz`: write a paper quiz on each student's own kernel, and its key."""
    from wavegrade.quiz.command import write_quiz
    from wavegrade.running.isolation import isolate

    if not (name := "+".join(options.only)):
        raise Refusal("Say what the quiz is on, as in --only week-1 or --only 03.")
    course, settings = _course(options)
    isolation = isolate([course.root, options.results, options.settings], options.no_sandbox)
    print(isolation.description, flush=True)
    write_quiz(options.results, name, course.keys(options.only), settings.limits, isolation, options.jobs)


def _sample(options: argparse.Namespace) -> None:
    """Run `wavegrade sample`: write the submissions of a made-up class, to practise grading on."""
    from wavegrade.sample.classroom import EXPECTED, write_sample

    _require_new(options.folder)
    write_sample(*_course(options), options.only, options.folder, options.students)
    print(f"Wrote {options.students} students to {options.folder / 'submissions'}.")
    print(f"{options.folder / EXPECTED} says what befell each, and the score that they should get.")


def _gradescope(options: argparse.Namespace) -> None:
    """Run `wavegrade gradescope`: write an autograder zip, and print the points that it awards."""
    from wavegrade.gradescope.build import build

    points = build(*_course(options), options.only, options.out)
    print(f"Wrote {options.out}. Set the assignment's autograder points to {points:g}.")
    print("It holds the hidden tests and your seed, so keep it from students.")


def _site(options: argparse.Namespace) -> None:
    """Run `wavegrade site`: build the course as a static web site."""
    if not all(map(find_spec, ("furo", "myst_parser", "sphinx"))):
        raise Refusal(
            "The site needs Sphinx, which is not installed. Run `uv run --extra site wavegrade site ...`, "
            "or without uv, `pip install furo myst-parser sphinx`."
        )
    from wavegrade.site.build import build
    from wavegrade.site.repository import read_address

    address, install_from = (
        None if text is None else read_address(text) for text in (options.address, options.install_from)
    )
    course, settings = _course(options)
    for note in build(course, settings, options.only, options.out, address, install_from):
        print(note, file=sys.stderr)
    print(f"Wrote the site. Open {options.out / 'index.html'}.")
