"""Tell whose a file is from its path: the naming of an LMS or of nbgrader's exchange, or a folder a student."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from wavegrade.intake.archives import Parts
from wavegrade.lms import SYSTEMS
from wavegrade.lms.system import Owner
from wavegrade.names import ARCHIVE, folder_name

# nbgrader submit: student+assignment+timestamp[+random]
EXCHANGE = re.compile(
    r"(?P<student>.+)\+[^+]+\+(?P<day>\d{4}-\d\d-\d\d) (?P<clock>\d\d.\d\d.\d\d)(?P<rest>[.\d]*( [+-]?[\w/:]+)?)(\+.*)?"
)
# nbgrader's word, and ILIAS's in English and German.
WRAPPERS = ("submitted", "submissions", "abgaben")
SECTION = re.compile(r"(section|class|tutorial|lab|seminar|cohort)(?![a-z])", re.IGNORECASE)
OWN_FOLDER = re.compile(
    r"(attempt|try|version|v|lesson|week|hw|homework)[ _-]?\d\d?|(previous|old|new|backup|draft|final|copy)[ _-]?\d*",
    re.IGNORECASE,
)


def find_owners(
    paths: Sequence[Parts],
    notebooks: Sequence[Parts],
    assignments: Collection[str],
    known: Collection[str],
    teams: Collection[str] = (),
) -> list[Owner | None]:
    """Return the owner of each path. `known` holds the ids of students who were met already.

    The layout that most of the class has decides how each path is read, so a folder in one student's zip names nobody.
    """
    names = _read_names({part for path in paths for part in path}, {*known, *teams}, distinct=True)
    by_place = _owners_by_folder(paths, notebooks, assignments, known, names)
    named = {path: owner for path in paths if (owner := _owner_by_name(path, names))}
    senders = {(named[path].student, named[path].name) for path in notebooks if path in named}
    unnamed = set(notebooks) - named.keys()
    others = {owner.student for path, owner in zip(paths, by_place, strict=True) if owner and path in unnamed}
    # Where most of the class has no such name, one within a student's own files says nothing of whose they are.
    if not named or len(senders) < len(others):
        return by_place
    # Beside an exchange's inbound/ lie outbound/ and feedback/, which are nobody's.
    shared = {*(path[0] for path in named), "outbound", "feedback"}
    return [named.get(path) or (None if path[0] in shared else _owner_by_top_part(path, {})) for path in paths]


def _read_names(names: Collection[str], known: Collection[str], distinct: bool) -> dict[str, Owner]:
    """Return the owner of each file or folder name that follows an LMS's pattern.

    `distinct` chooses which LMSs are tried: those whose pattern no student would type by chance, or the others.
    """
    systems = [lms for lms in SYSTEMS if lms.has_distinct_names == distinct]
    return {name: each for lms in systems for name, each in lms.read_names(names, known).items()}


def _owner_by_name(path: Parts, names: Mapping[str, Owner]) -> Owner | None:
    """Return the owner by the outermost part that an LMS or an exchange has named. Students choose those within."""
    owners = (_owner_by_lms_name(path, at, names) or _owner_by_exchange_name(path, at) for at in range(len(path)))
    return next(filter(None, owners), None)


def _owners_by_folder(
    paths: Sequence[Parts],
    notebooks: Sequence[Parts],
    assignments: Collection[str],
    known: Collection[str],
    names: Mapping[str, Owner],
) -> list[Owner | None]:
    """Return the owner of each path, going by its top folder or file, below any folders that wrap the class."""
    wrappers = _class_folders(notebooks, assignments, known)
    inside = [path[max((len(top) for top in wrappers if path[: len(top)] == top), default=0) :] for path in paths]
    uploads = _read_names({path[0] for path in inside if path and _may_be_upload(path)}, known, distinct=False)
    if 2 * len(uploads) < len({path[0] for path in inside if len(path) > 1}):
        # Among folders and zips that are named for students, one name with numbers in it is not Canvas's.
        uploads = {name: each for name, each in uploads.items() if each.student in known or not ARCHIVE.search(name)}
    uploads |= names
    # What lies inside the outermost wrapper, but beside the students' folders, is nobody's.
    loose = {top[0] for top in wrappers if len(top) > 1}
    owners = [
        None if path[0] in loose and rest == path else _owner_by_top_part(rest, uploads)
        for path, rest in zip(paths, inside, strict=True)
    ]
    return _flag_possible_classes(owners, paths, notebooks, assignments)


def _may_be_upload(path: Parts) -> bool:
    """Return True if a path starts with a file or an archive, and not with a folder."""
    return len(path) == 1 or ARCHIVE.search(path[0]) is not None


def _class_folders(notebooks: Sequence[Parts], assignments: Collection[str], known: Collection[str]) -> set[Parts]:
    """Return the folders or archives that hold students and are not one, such as `Section A` or ILIAS's `Abgaben`."""
    visible = [path for path in notebooks if len(path) > 1 and not any(part.startswith(".") for part in path[:-1])]
    wrappers: set[Parts] = set()
    for top in {path[0] for path in visible}:
        below = [path[1:] for path in visible if path[0] == top]
        uploads = _read_names({path[0] for path in below if _may_be_upload(path)}, known, distinct=False)
        if len({each.student for each in uploads.values()}) > 1 or ARCHIVE.sub("", top).lower() in WRAPPERS:
            wrappers.add((top,))
        folders = set() if top in known else _student_folders(below, assignments)
        if folders & set(known) or (len(folders) > 1 and SECTION.match(top)):
            wrappers.add((top,))
    # While one folder holds every notebook, go into it, until the paths part or a student's own files begin.
    shared: Parts = ()
    while visible and len({path[len(shared)] for path in visible}) == 1 and min(map(len, visible)) > len(shared) + 1:
        if ARCHIVE.sub("", name := visible[0][len(shared)]) in known or (shared and name in assignments):
            break
        shared += (name,)
        below = [path[len(shared) :] for path in visible]
        folders = {ARCHIVE.sub("", path[0]) for path in below}
        if min(map(len, below)) == 1 or folders & set(assignments):
            if len(shared) == 1 and name in assignments and max(map(len, below)) == 1:
                wrappers.add(shared)  # One student's own zip, which says nothing of whose it is.
            break
        if name.lower() in WRAPPERS or folders & set(known) or len(_student_folders(below, assignments)) > 1:
            return {shared}
    return wrappers


def _student_folders(below: Sequence[Parts], assignments: Collection[str]) -> set[str]:
    """Return the folders at the start of these notebooks' paths, unless they look like one student's own."""
    folders = {ARCHIVE.sub("", path[0]) for path in below}
    is_loose = any(len(path) == 1 for path in below)
    return set() if is_loose or folders & set(assignments) or any(map(OWN_FOLDER.fullmatch, folders)) else folders


def _flag_possible_classes(
    owners: list[Owner | None], paths: Sequence[Parts], notebooks: Sequence[Parts], assignments: Collection[str]
) -> list[Owner | None]:
    """Flag a folder that was taken for one student's, though it is laid out as a class's."""
    inner, wanted = defaultdict(list), set(notebooks)
    for path, owner in zip(paths, owners, strict=True):
        if owner and not owner.lms and path in wanted and not any(part.startswith(".") for part in owner.inner):
            inner[owner.student].append(owner.inner)
    doubts = {}
    for student, below in inner.items():
        folders = sorted(_student_folders([each for each in below if not ARCHIVE.search(each[0])], assignments))
        if len(folders) > 1:
            doubts[student] = (
                f"{student} holds {', '.join(folders[:3])}: if those are students, list them in a --roster"
            )
    return [owner and replace(owner, doubt=doubts.get(owner.student, owner.doubt)) for owner in owners]


def _owner_by_top_part(path: Parts, names: Mapping[str, Owner]) -> Owner | None:
    """Return the owner that a path's first part names, or None for a loose or hidden file."""
    if not path or path[0].startswith((".", "/", "__MACOSX")):
        return None
    if owner := _owner_by_lms_name(path, 0, names) or _owner_by_exchange_name(path, 0):
        return owner
    if len(path) == 1 and not ARCHIVE.search(path[0]):
        return None
    return Owner("", folder_name(ARCHIVE.sub("", path[0])), path[1:])


def _owner_by_lms_name(path: Parts, depth: int, names: Mapping[str, Owner]) -> Owner | None:
    """Return the owner of a path, if an LMS has named its part at `depth`."""
    if not (owner := names.get(path[depth])):
        return None
    return replace(owner, student=folder_name(owner.student), inner=(*filter(None, owner.inner), *path[depth + 1 :]))


def _owner_by_exchange_name(path: Parts, depth: int) -> Owner | None:
    """Return the owner of a path, if `nbgrader submit` has named its part at `depth`."""
    if not (match := EXCHANGE.fullmatch(path[depth])):
        return None
    clock = re.sub(r"\D", ":", match["clock"])  # Windows allows no colon in a name.
    return Owner("", folder_name(match["student"]), path[depth + 1 :], stated=f"{match['day']} {clock}{match['rest']}")
