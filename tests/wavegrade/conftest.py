import functools

import pytest

from tests.support import toy
from tests.support.teacher import teacher  # noqa: F401 (a fixture)
from wavecheck.grading.limits import SEED
from wavegrade.course.course import Course
from wavegrade.running import isolation, probe


@pytest.fixture(autouse=True)
def no_seed_from_outside(monkeypatch):
    monkeypatch.delenv(SEED, raising=False)


@functools.cache
def first_probe(containment):
    return probe.probe(containment, ())


@pytest.fixture(autouse=True)
def probe_once(request, monkeypatch):
    """Tests run `grade` hundreds of times, so only a module that sets EVERY_PROBE waits for a probe each time."""
    if not getattr(request.module, "EVERY_PROBE", False):
        monkeypatch.setattr(isolation, "probe", lambda containment, secrets: first_probe(containment))


@pytest.fixture
def course(tmp_path):
    return toy.make_course(tmp_path / "course")


@pytest.fixture(scope="session")
def lessons(tmp_path_factory):
    """The toy course's notebooks, by name."""
    every, _ = Course(toy.make_course(tmp_path_factory.mktemp("course"))).lessons({}, ())
    return {lesson.name: lesson for lesson in every}
