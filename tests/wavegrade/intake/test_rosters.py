"""Rosters and times, as spreadsheets and people write them."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support.toy import save
from wavegrade.errors import Refusal
from wavegrade.intake.roster import RosterEntry, read_roster
from wavegrade.settings import read_settings
from wavegrade.times import read_time

BERLIN = ZoneInfo("Europe/Berlin")
CLEAN = "student,name,handed_in\n4711,Élève Müller,2030-03-02 12:00\n4712,Two,2030-03-13 12:00\n"


@pytest.fixture
def read(tmp_path):
    return lambda content: read_roster(save(tmp_path / "roster.csv", content), BERLIN)


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.replace(",", between) for between in (",", ";", "\t", ", ")),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "cp1252", "utf-16", "utf-16-le")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", ",,\n")),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Class list, spring\n\n" + CLEAN,
        CLEAN.replace("student,name,handed_in", "Student,Name,Handed in"),
        *(CLEAN.replace("4711", id) for id in ("4711.0", '"4,711"', "4 711", "４７１１")),
        CLEAN.replace("2030-03-02 12:00", "47544.5").replace("2030-03-13 12:00", "47555.5"),
        CLEAN.replace("2030-03-02", "02.03.2030").replace("2030-03-13", "13.03.2030"),
        CLEAN.replace("2030-03-02 12:00", "3/2/30 12:00 PM").replace("2030-03-13", "3/13/30"),
        CLEAN.replace("2030-03-02", "02 03 2030").replace("2030-03-13", "13 03 2030"),
        CLEAN.replace("student,name", "Student ID,Student"),
        CLEAN + CLEAN,
        CLEAN.replace("handed_in", "submitted,time").replace(" 12:00", ",12:00"),
        CLEAN.replace("handed_in", "submitted,Time submitted,zone").replace(" 12:00", " 00:00:00,11:00 AM,UTC"),
        CLEAN.replace("handed_in", "handed_in,notes").replace("12:00", '12:00,"two\nlines"'),
    ],
)
def test_a_roster_as_it_is_really_saved_reads_like_a_clean_one(read, content):
    assert read(content) == {
        "4711": RosterEntry("Élève Müller", "", datetime(2030, 3, 2, 11, tzinfo=UTC)),
        "4712": RosterEntry("Two", "", datetime(2030, 3, 13, 11, tzinfo=UTC)),
    }


@pytest.mark.parametrize("name", ["泪东锅功" * 9, "Élève Müller\0", "Ÿ", "طالب"])
def test_utf_8_is_never_taken_for_a_code_page(read, name):
    assert read(CLEAN.replace("Élève Müller", name))["4711"].name == name.strip("\0")


@pytest.mark.parametrize(
    ("text", "listed"),
    [
        (
            'Student;ID;SIS Login ID;Section\n    Points Possible;;;\n"One, A";4711;s01;A',
            RosterEntry("One, A", "canvas", None, login="s01"),
        ),
        ("LastName,FirstName,ID\nOne,A,4711", RosterEntry("One, A", "canvas", None)),
        (
            'Identifier,"Full name",Group,"Last modified (submission)"\n'
            '"Participant 4711",One,Red,"Saturday, 2 March 2030, 12:00 PM"',
            RosterEntry("One", "moodle", datetime(2030, 3, 2, 11, tzinfo=UTC), team="Red"),
        ),
    ],
)
def test_each_lmss_own_table_is_read(read, text, listed):
    assert read(text) == {"4711": listed}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("who\nx", "no column called"),
        ("student\n", "lists no student"),
        ("student,handed_in\ns,soon", "on line 2, s handed in at 'soon'"),
        ("student,handed_in\ns,12:00", "lacks a day"),
        ("student,handed_in\ns,02.03.2030 12:00", "nothing says whether 02.03.2030 has its day or its month first"),
        ("student,handed_in\ns,13/02/2030\nt,02/13/2030", "13/02/2030 has its day first, and 02/13/2030 its month"),
        ("student,handed_in\ns,2030-10-27 02:30", "the clocks changed"),
        ("student,name\ns,One, A", "line 2 has more values"),
        ("student,name\ns,One\ns,Two", "lists s again"),
        ("student\n1.23457E+11", "turned the id on line 2"),
        ("student,name\n,One", "line 2 has no id"),
        (b"PK\3\4", "Save it as CSV"),
        ("student,submitted,at\ns,2030-03-01,23:50", "line 2 has a date, and 23:50 in another column"),
        ("student,name\ns,One\nTotal,", "line 3, Total, seems to be a sum"),
        ("student,name\ns,One\nAverage:,3.5", "line 3, Average:, seems to be a sum"),
        ("student,name\ns,One\n1,Total", "line 3, Total, seems to be a sum"),
        ('student,name\ns,"One\nt,Two\nu,Three', "a quote on line 2 is not closed"),
        ('student,name\ns,"One, A\nt,"Two, B"\n', "a quote on line 2 is not closed"),
        ('student,name\ns,"One\nt,Two"\n', "a quote on line 2 is not closed"),
        ('student,notes\ns,"late\nt,\n', "a quote on line 2 is not closed"),
        *(
            (f"student,name\ns,One\nt,{name}".encode(encoding), "line 3 reads .*CSV UTF-8")
            for name, encoding in [
                ("Žák Třetí", "cp1250"),
                ("Uczeń Mały", "cp1250"),
                ("Студент", "cp1251"),
                ("学生", "gbk"),
            ]
        ),
        (
            'ID,"Vollständiger Name",Status,"Zuletzt geändert (Abgabe)","Zuletzt geändert (Bewertung)"\n'
            "Teilnehmer/in501,Student Eins,,-,-",
            "Moodle's grading worksheet, in a language other than English",
        ),
    ],
)
def test_a_roster_that_could_be_misread_is_refused(read, text, complaint):
    with pytest.raises(Refusal, match=complaint):
        read(text)


@pytest.mark.parametrize(
    ("text", "in_utc"),
    [
        ("2030-03-02 03:00:00.000000 UTC", "03:00"),
        ("2030-03-02 03:00:00 -0500", "08:00"),
        ("2030-03-02T03:00:00-05:00", "08:00"),
        ("2030-03-02T03:00:00Z", "03:00"),
        ("2030-03-02 09:00:00 +0530", "03:30"),
        ("2030-03-02 09:00 GMT+3", "06:00"),
        ("2030-03-02 03:00:00 PM", "14:00"),
        ("2030-03-02 03:00:00 p.m. EST", "20:00"),
        ("2030-03-02 03:00:00 CEST", "01:00"),
        ("2030-03-02 12:00:00 Asia/Tokyo", "03:00"),
        ("Sat Mar  2 03:00:00 PST 2030", "11:00"),
    ],
)
def test_a_time_is_read_in_its_own_zone(text, in_utc):
    assert f"{read_time(text, BERLIN):%Y-%m-%d %H:%M}" == f"2030-03-02 {in_utc}"


@pytest.mark.parametrize(
    ("text", "due", "meant"),
    [
        ("Mar 3 at 9:30am", "2030-03-01", "2030-03-03 09:30"),
        ("Jan 2 at 11pm", "2030-12-30", "2031-01-02 23:00"),
        ("30 Dec at 21:05", "2031-01-02", "2030-12-30 21:05"),
        ("Feb 29 at 12am", "2032-02-27", "2032-02-29 00:00"),
        ("Mar 3, 2029 at 9:30am", "2030-03-01", "2029-03-03 09:30"),
    ],
)
def test_a_time_as_canvas_shows_it_takes_its_year_from_the_due_date(text, due, meant):
    time = read_time(text, BERLIN, near=read_time(due, BERLIN))
    assert f"{time.astimezone(BERLIN):%Y-%m-%d %H:%M}" == meant


@pytest.mark.parametrize("text", ["9:30am", "Mar at 9:30am", "Sunday 3 at 9:30am", "3/2 9:30", "Feb 30 at 9am"])
def test_a_due_date_supplies_nothing_but_the_year(text):
    with pytest.raises(ValueError, match="Write it as"):
        read_time(text, BERLIN, near=read_time("2030-03-01", BERLIN))


def test_a_name_that_several_zones_share_is_read_only_as_the_settings_zone():
    assert read_time("2030-03-02 09:00 IST", ZoneInfo("Asia/Kolkata")).time().isoformat() == "03:30:00"
    with pytest.raises(ValueError, match="IST is no one time zone"):
        read_time("2030-03-02 09:00 IST", BERLIN)


def test_a_homework_takes_what_it_does_not_set_from_the_top(tmp_path):
    text = """
        timezone = "America/New_York"
        late_penalty = 0.1
        extensions = { a = 2030-03-04 }
        [[homework]]
        name = "week 1"
        lessons = ["01", 2]
        due = 2030-03-01
        extensions = { b = 2030-03-05T12:00:00 }
    """
    settings = read_settings(save(tmp_path / "settings.toml", text.encode("utf-16")))
    (homework,) = settings.homework
    assert f"{homework.due:%d %H:%M}" == "02 04:59" and homework.late_penalty == 0.1
    assert {id: time.day for id, time in homework.extensions.items()} == {"a": 5, "b": 5}
    assert settings.expand_homeworks(["week 1", "05"]) == ["01", "02", "05"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("due = 9999-12-31", "too far off"),
        ("timezone = 'Berlin'", "IANA name"),
        ("[homework]\nname = 'a'", "two brackets"),
        ("[[homework]]\nlessons = ['01']", "name is None"),
        ("[[homework]]\nname = '../a'\nlessons = ['01']", "must suit a file's name"),
        ("[[homework]]\nname = 'a'\nlessons = '01'", "needs a list of lessons"),
        ("[[homework]]\nname = 'a'\nlessons = ['01']\n" * 2, "two homeworks are called 'a'"),
        ("late_penalty = 0.1\n[[homework]]\nname = 'a'\nlessons = ['01']", "Add `due` to the homework 'a'"),
        ("due = 2030-03-01\n[extensions]\nstudent.01 = 2030-03-04", "needs quotes"),
    ],
)
def test_a_bad_homework_or_zone_is_named(tmp_path, text, complaint):
    with pytest.raises(Refusal, match=complaint):
        read_settings(save(tmp_path / "settings.toml", text))
