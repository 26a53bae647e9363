"""Settings and class lists for a term of the toy course."""

ONE, TWO = "01-scale", "02-roots"
WEEK_1 = "due = 2030-03-01T12:00:00Z\nlate_penalty = 0.25\n"
WEEK_2 = "due = 2030-03-08T12:00:00Z\nlate_penalty = 0.25\n"
HOMEWORKS = """
late_penalty = 0.25
[[homework]]
name = "first"
lessons = ["01"]
due = 2030-03-01T12:00:00Z
[[homework]]
name = "second"
lessons = ["02", "07"]
due = 2030-03-08T12:00:00Z
late_penalty = 0.5
extensions = { b = 2030-03-09T12:00:00Z }
"""
WEEKS = HOMEWORKS.replace(', "07"', "")
UNMARKED = "\n[points]\nquestion = 0"


def on(day):
    return f"2030-03-{day:02} 10:00:00 UTC"


def times(**days):
    return "student,handed_in\n" + "\n".join(f"{student},{on(day)}" for student, day in days.items())
