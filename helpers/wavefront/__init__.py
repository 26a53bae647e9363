"""What the lessons import.

Each name is loaded on first use, so that a machine with only NumPy and CuPy can import this package.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wavecheck.student.from_a_cell import status, submit
    from wavefront import figures
    from wavefront.bio.alignment import align, format_alignment
    from wavefront.bio.bases import Protein, encode
    from wavefront.bio.reading import dna, protein, read_sequences
    from wavefront.bio.reference import sweep
    from wavefront.bio.room import require_room
    from wavefront.bio.samples import LESSON_PAIR, bundled, globins, orchids, shuffled
    from wavefront.bio.scoring import AffineScoring, Scoring
    from wavefront.device.backend import announce, on_gpu
    from wavefront.device.simulation import bill
    from wavefront.edits import edit_distance
    from wavefront.figures import plot_matrix, plot_occupancy
    from wavefront.profiles.comparison import compare, roofline
    from wavefront.profiles.running import profile
    from wavefront.views.animation import animate
    from wavefront.views.by_score import animate_by_score
    from wavefront.views.examination import examine
    from wavefront.views.recording import record
    from wavefront.views.threads import show_threads

    cp: Any

__all__ = [
    "LESSON_PAIR",
    "AffineScoring",
    "Protein",
    "Scoring",
    "align",
    "animate",
    "animate_by_score",
    "announce",
    "bill",
    "bundled",
    "compare",
    "cp",
    "dna",
    "edit_distance",
    "encode",
    "examine",
    "figures",
    "format_alignment",
    "globins",
    "on_gpu",
    "orchids",
    "plot_matrix",
    "plot_occupancy",
    "profile",
    "protein",
    "read_sequences",
    "record",
    "require_room",
    "roofline",
    "show_threads",
    "shuffled",
    "status",
    "submit",
    "sweep",
]

_NAMES_BY_MODULE = {
    "wavefront.bio.alignment": ("align", "format_alignment"),
    "wavefront.device.backend": ("announce", "on_gpu"),
    "wavefront.bio.bases": ("Protein", "encode"),
    "wavecheck.student.from_a_cell": ("status", "submit"),
    "wavefront.edits": ("edit_distance",),
    "wavefront.figures": ("plot_matrix", "plot_occupancy"),
    "wavefront.profiles.comparison": ("compare", "roofline"),
    "wavefront.profiles.running": ("profile",),
    "wavefront.bio.reading": ("dna", "protein", "read_sequences"),
    "wavefront.bio.reference": ("sweep",),
    "wavefront.bio.room": ("require_room",),
    "wavefront.bio.samples": ("LESSON_PAIR", "bundled", "globins", "orchids", "shuffled"),
    "wavefront.bio.scoring": ("AffineScoring", "Scoring"),
    "wavefront.device.simulation": ("bill",),
    "wavefront.views.animation": ("animate",),
    "wavefront.views.by_score": ("animate_by_score",),
    "wavefront.views.examination": ("examine",),
    "wavefront.views.recording": ("record",),
    "wavefront.views.threads": ("show_threads",),
}
_HOME = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}


def _load(name: str) -> Any:
    if name == "cp":
        return import_module("wavefront.device.backend").chosen().module
    if name == "figures":
        return import_module("wavefront.figures")
    if name in _HOME:
        return getattr(import_module(_HOME[name]), name)
    raise AttributeError(f"module 'wavefront' has no attribute {name!r}")


# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:
    __getattr__ = _load


def __dir__() -> list[str]:
    return __all__
