"""CUDA C that a lesson needs from another which is due at the same time, and so must not print."""

from rawsim.cells import add_library_string

CELL_SCORE = r"""
__device__ int cell_score(const int* H, const int* a, const int* b, int n, int i, int j) {  // from wavefront.given
    int width = n + 1;
    int s = (a[i - 1] == b[j - 1]) ? MATCH : MISMATCH;
    int diag = H[(i - 1) * width + (j - 1)] + s;
    int up = H[(i - 1) * width + j] - GAP;
    int left = H[i * width + (j - 1)] - GAP;
    return max(max(0, diag), max(up, left));
}
"""

DIAGONAL = r"""
extern "C" __global__  // from wavefront.given
void diagonal(const int* H, int* values, const int* a, const int* b, int n, int d, int i_start, int count) {
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    if (t >= count) return;
    values[t] = cell_score(H, a, b, n, i_start + t, d - i_start - t);
}
"""

WARP_MAX = r"""
// Every lane must call this. Lane 0 gets the largest of their values.
__device__ int warp_max(int value) {
    for (int reach = 16; reach >= 1; reach /= 2) {
        value = max(value, __shfl_down_sync(0xffffffff, value, reach));
    }
    return value;
}
"""

_STRINGS = {"CELL_SCORE": CELL_SCORE, "DIAGONAL": DIAGONAL, "WARP_MAX": WARP_MAX}
_SOLVES = {"one_pass": "CELL_SCORE", "diagonal": "DIAGONAL"}

for _name, _text in _STRINGS.items():
    add_library_string(_name, _text)


def given_solution_in(answer: str, code: str) -> str | None:
    """Return the name of this module's ready-made solution to `answer` if the kernel's `code` contains it, or None."""
    name = _SOLVES.get(answer)
    return name if name and _STRINGS[name] in code else None
