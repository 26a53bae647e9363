"""What each learning management system (LMS) calls its files and columns, and how it imports grades.

Another LMS is one more module here, and one more entry in `SYSTEMS`. The rules for Canvas and Moodle follow those
projects' source. Blackboard and Brightspace publish none, so theirs follow what their users report and other tools
read. No live LMS was tried.
"""

from wavegrade.lms.blackboard import BLACKBOARD
from wavegrade.lms.brightspace import BRIGHTSPACE
from wavegrade.lms.canvas import CANVAS
from wavegrade.lms.moodle import MOODLE
from wavegrade.lms.system import Lms

SYSTEMS = (BRIGHTSPACE, BLACKBOARD, MOODLE, CANVAS)
"""A roster belongs to the first of these that recognises it."""
NO_LMS = Lms(key="", title="The roster", id_titles=("studentid", "student"))
_BY_KEY = {lms.key: lms for lms in SYSTEMS}


def lms_called(key: str) -> Lms:
    """Return the LMS with this key, or NO_LMS for plain folders, plain tables and anonymous ids."""
    return _BY_KEY.get(key, NO_LMS)
