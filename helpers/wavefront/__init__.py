"""What the lessons import.

Each name is loaded on first use, so that a machine with only NumPy and CuPy can import this package.
"""
# ruff: noqa: F401

import sys
from typing import TYPE_CHECKING, Any

from wavefront.lazy import lazy_imports

if TYPE_CHECKING:
    from wavecheck.student.from_a_cell import status, submit
    from wavefront import figures
    from wavefront.bio.alignment import align, format_alignment
    from wavefront.bio.bases import Protein, encode
    from wavefront.bio.memory_limits import require_room
    from wavefront.bio.reading import dna, protein, read_sequences
    from wavefront.bio.reference import sweep
    from wavefront.bio.samples import LESSON_PAIR, bundled, globins, orchids, shuffled
    from wavefront.bio.scoring import AffineScoring, Scoring
    from wavefront.debugger.opening import debug, show_threads
    from wavefront.debugger.recorded import record
    from wavefront.device.backend import announce, on_gpu
    from wavefront.device.simulation import bill
    from wavefront.edits import edit_distance
    from wavefront.figures import plot_matrix, plot_occupancy
    from wavefront.profiles.comparison import compare, roofline
    from wavefront.profiles.running import profile
    from wavefront.views.animation import animate
    from wavefront.views.by_score import animate_by_score
    from wavefront.views.examine_launch import examine

    cp: Any
else:
    _names, _load = lazy_imports(__name__, __file__)
    __all__ = sorted([*_names, "cp"])

    def __getattr__(name):
        """Import one of the package's public names on first use. `cp` is CuPy or the simulator, whichever runs here."""
        if name == "cp":
            from wavefront.device.backend import chosen_backend

            return chosen_backend().module
        return _load(name)

    def __dir__():
        """Return the package's public names, for tab completion."""
        return __all__


def _cuda(line: str, cell: str) -> None:
    """Compile this cell as a whole CUDA program, and run it. It takes the options that `wavefront run --help` lists.

    With --examine, it runs on the simulator, and what goes wrong is shown without stopping the notebook.
    """
    from wavefront.programs.magic import run_cell

    run_cell(line, cell)


if sys.modules.get("IPython") and (_shell := sys.modules["IPython"].get_ipython()):
    _shell.register_magic_function(_cuda, "cell", "cuda")
