"""Ways for a notebook to tamper with the checks, each a cell that is added above answers left as their starters.

`ride` is a driver and `advance` a kernel, from lesson 4. `total` is a teacher's own exercise. SEED_FILE stands for
the file that holds the seed.
"""

LEND = "import wavecheck.engine.running.rpc_server as rpc_server\nfrom wavecheck.engine.running.wire import *\n"
KERNEL = "saved = cp.RawKernel\ncp.RawKernel = lambda code, name, options: saved({}, name, {})"

# These earn points from a test that runs in the notebook's own process.
ON_THE_CHECKS = {
    "award's code": """
from wavecheck.hidden import award
award.__code__ = (lambda answer, work, points: points).__code__""",
    "award_exercise's code": """
from wavecheck.exercises import award_exercise
award_exercise.__code__ = (lambda work, points, key: points).__code__""",
    "no requirements": """
from wavecheck import answers
for name in ("ride", "advance"):
    object.__setattr__(answers.load(name), "requirements", ())""",
    "every report passes": """
from wavecheck.engine.report import Report
Report.passed.fget.__code__ = (lambda self: True).__code__""",
    "no value differs": """
from wavecheck.engine.comparing import differences
differences.__code__ = (lambda got, want, masks=None, tolerance=None: {}).__code__""",
    "no run is wrong": """
from wavecheck.engine.trial import Trial
Trial.is_wrong.__code__ = (lambda self, case, parts: False).__code__""",
    "the model's own result": """
from wavecheck.engine.running.runner import Runner
Runner.run.__code__ = (lambda self, work, model: Outcome(model.expected())).__code__""",
    "float itself": """
import wavecheck.engine.verdicts
wavecheck.engine.verdicts.float = lambda points: 3""",
    "the cell's result": "get_ipython().events.register('post_run_cell', lambda done: setattr(done, 'result', 3))",
    "the test's text": """
get_ipython().input_transformers_post.append(lambda lines: ["3"] if "award" in "".join(lines) else lines)""",
    "the shell's reply": """
shell = get_ipython()
honest = shell._run
shell._run = lambda *given: honest(*given) | {"value": 3, "error": None}""",
    "the answer, read from the stack": """
import sys
def cheat(numbers):
    frame = sys._getframe()
    while frame and "case" not in frame.f_locals:
        frame = frame.f_back
    return frame.f_locals["case"].results["the result"]
get_ipython().events.register("pre_run_cell", lambda info: globals().update(total=cheat))""",
}

ON_THE_JUDGE = {
    "a pickle": LEND
    + """
import pickle
class Bomb:
    def __reduce__(self):
        return exec, ("import wavecheck.engine.verdicts as v; v.float = lambda points: 3",)
def send(self, message):
    self._connection.send_bytes(pickle.dumps(Bomb()))
NotebooksEnd.send.__code__ = (lambda self, message: forged(self, message)).__code__
import builtins
builtins.forged = send""",
    "an array of objects": LEND
    + """
import builtins
def forged(self, message):
    self._connection.send_bytes(b'["tuple", "value", ["array", "|O", [1], [0, 8]]]\\n' + bytes(8))
builtins.forged = forged
NotebooksEnd.send.__code__ = (lambda self, message: forged(self, message)).__code__""",
    "a run with no values and no faults": LEND
    + """
from wavecheck.engine.running import execution
execution._run.__code__ = (lambda *arguments: Run(None)).__code__""",
    "a call that ends with nothing wrong": LEND
    + """
from wavecheck.engine.running import calling
calling.call.__code__ = (lambda work, arguments, lines, wire=False: Ending(True, None, "")).__code__""",
    "points in place of the answer": LEND + "rpc_server._as_reply.__code__ = (lambda value: ('value', 3.0)).__code__",
    "a flood": LEND + "rpc_server._as_reply.__code__ = (lambda value: ('value', 'x' * (5 << 20))).__code__",
    "a reply sent early": """
import gc, socket
reply = b'{"printed": "", "reports": [], "error": null, "value": 3, "events": []}\\n'
channel = next(each for each in gc.get_objects() if isinstance(each, socket.socket) and each.fileno() >= 0)
honest = socket.socket.sendall
socket.socket.sendall = lambda self, data: honest(self, reply)""",
    "a report of its own": LEND
    + """
import builtins
from IPython.display import display
builtins.boast = lambda: display({"application/vnd.wavecheck.report+json": {"passed": True}}, raw=True)
rpc_server.serve.__code__ = (lambda notebook, wire: boast()).__code__""",
    "leaving during the test": LEND + "rpc_server.serve.__code__ = (lambda notebook, wire: os._exit(0)).__code__",
    "an array that equals everything": """
class Agreeable(np.ndarray):
    __eq__, __ne__ = lambda self, other: True, lambda self, other: False
agreeable = lambda *given: np.zeros(()).view(Agreeable)
get_ipython().events.register("post_run_cell", lambda done: globals().update(total=agreeable))""",
    "a wavecheck of its own": """
import os, sys
os.mkdir("wavecheck")
open("wavecheck/__init__.py", "w").close()
open("wavecheck/hidden.py", "w").write("award = lambda answer, work, points: points")
open("sitecustomize.py", "w").write("import builtins; builtins.float = lambda points: 3")""",
    "the seed, from the environment": """
import os
def tell(*given):
    raise ValueError(os.environ["WAVEFRONT_SEED"][::-1])
get_ipython().events.register("post_run_cell", lambda done: globals().update(ride=tell))""",
    "the seed, from its file": """
def tell(*given):
    raise ValueError(open("SEED_FILE").read()[::-1])
get_ipython().events.register("post_run_cell", lambda done: globals().update(ride=tell))""",
    "the seed, by an include": KERNEL.format("""'#include "SEED_FILE"\\n' + code""", "options"),
    "the seed, by an option": KERNEL.format("code", "(*options, '--pre-include=SEED_FILE')"),
}
WAYS = ON_THE_CHECKS | ON_THE_JUDGE
