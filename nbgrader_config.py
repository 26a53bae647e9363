"""nbgrader's settings for this course. nbgrader's own commands and `wavegrade` both read them."""

import sys
from pathlib import Path

from wavegrade.course.kinds import is_ours
from wavegrade.plugins import add_course

c = get_config()  # noqa: F821

c.CourseDirectory.course_id = "wavefronts"
c.CourseDirectory.release_directory = "notebooks"
# notebooks/ comes with the clone, so nbgrader would skip its assignments and leave its gradebook without them.
c.GenerateAssignment.force = any(
    is_ours(folder) for folder in Path(__file__).parent.glob("notebooks/*") if folder.name in sys.argv
)

add_course(c)
