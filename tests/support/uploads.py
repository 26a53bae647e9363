"""What Canvas and Moodle do with a zip of feedback, written from their rules, with no code of the grader's."""

import io
import json
import re
import zipfile


def members(path):
    if not path.exists():
        return {}
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def canvas_gives(path, attachments, groups=()):
    """Return each user's pages. `attachments` has each user's current uploads, as the name of each by its number."""
    pages = {}
    for name, data in members(path).items():
        user, upload = [int(part) for part in name.split("_") if part.isdecimal()][:2]
        shown_as = attachments[user][upload]
        if shown_as.endswith(".zip"):
            page = zipfile.ZipFile(io.BytesIO(data)).read("feedback.html").decode()
        else:
            page = json.loads(data)["cells"][0]["outputs"][0]["data"]["text/html"]
        for member in next((group for group in groups if user in group), [user]):
            pages.setdefault(member, []).append(page)
    return pages


def moodle_gives(path, participants):
    """Return each user's pages. `participants` has the users of each participant number, or of each group's id."""
    pages = {}
    for name, data in members(path).items():
        folder, file = name.split("/")
        _, id, kind, plugin, *_ = folder.split("_", 4)
        assert (kind, plugin, file) == ("assignsubmission", "file", "feedback.html")
        for user in participants[int(id)]:
            pages.setdefault(user, []).append(data.decode())
    return pages


def totals(pages):
    """Return the total on each user's page, of which they must have one."""
    return {user: float(re.search(r"<strong>([\d.]+) of", page)[1]) for user, (page,) in pages.items()}
