"""Record launches for the debugger: every step, every value, and where each value came from.

    with capture() as launches:                 # keeps what each launch starts from
        driver(kernel)
    recording = record_launches(launches)       # runs them again, on copies
    print(thread_story(recording, 0, 5))

`source` keeps the kernel's variables in memory, `instrument` makes it log what it does, and `runs` runs it. `events`
and `steps` read the log into `data_classes`, `replay` leads all that, `origins` follows a value back, and
`text` and `annotated` put the result in words.
"""

from rawsim.recording.annotated import annotated_source, explain_value
from rawsim.recording.data_classes import Array, Event, Fault, RecordedLaunch, Recording, Step, Variable
from rawsim.recording.replay import capture, launch_start, record_launch, record_launches
from rawsim.recording.text import describe, thread_story
from rawsim.runtime.launch_start import Failure, Launches, WrongValue, forget_failure, last_failure, remember_failure

__all__ = [
    "Array", "Event", "Failure", "Fault", "Launches", "RecordedLaunch", "Recording", "Step", "Variable", "WrongValue",
    "annotated_source", "capture", "describe", "explain_value", "forget_failure", "last_failure", "launch_start",
    "record_launch", "record_launches", "remember_failure", "thread_story",
]  # fmt: skip
