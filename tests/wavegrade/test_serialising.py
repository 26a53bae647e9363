"""A record comes back from its JSON as it was, whatever it holds and whichever release wrote it."""

import json
import math
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wavecheck.grading.lesson_key import LessonKey
from wavecheck.grading.notes import Note
from wavegrade.folder import ResultsFolder, read_json
from wavegrade.results.changes import Published, Written
from wavegrade.serialising import parse_json
from wavegrade.term.facts import Account, HandIn, LmsGrade, Term

TEXT = st.text(st.characters(exclude_categories=()))
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda values: st.lists(values) | st.dictionaries(TEXT, values),
)


@pytest.fixture
def folder(tmp_path):
    with (folder := ResultsFolder(tmp_path)).locked():
        yield folder


@given(VALUES)
def test_what_an_earlier_release_wrote_is_read_as_it_read_it(value):
    text = json.dumps(value)
    assert repr(parse_json(text.encode())) == repr(json.loads(text))


@pytest.mark.parametrize("text", ["Zoë 😀", "half a pair: \ud83d", "a name in no encoding: \udce9"])
@pytest.mark.parametrize("number", [0.1 + 0.2, 1e300, math.inf, -math.inf, math.nan])
def test_odd_texts_and_numbers_are_kept(folder, text, number):
    lesson = LessonKey("toy/01")
    hand_in = HandIn("1", lesson, text, "f", {text: "g"}, "d", 2, True, False, [Note(text)], upload=10**30)
    hand_in = replace(hand_in, marks={"question": number}, extra=number)
    account = Account("1", "canvas", "1", grades={"week": LmsGrade("canvas", text, number)})
    term = Term(accounts={"1": account}, hand_ins=[hand_in], classes={lesson: ["1"]})
    published = Published(rows={"1": {lesson: {"origin": text}}}, written=Written({"week": {"1": [number]}}))
    for record in (term, published):
        record.save(folder)
        loaded = type(record).load(folder)
        assert repr(loaded) == repr(record)


def test_a_long_file_is_read_whole_and_a_cut_one_not_at_all(tmp_path):
    path, value = tmp_path / "long.json", list(range(100_000))
    assert read_json(path) is None
    path.write_text(json.dumps(value))
    assert read_json(path) == value
    path.write_text(json.dumps(value)[:-1])
    assert read_json(path) is None
