"""Time `wavefront run` on two small programs, unchanged and edited: python -m benchmarks.programs

It prints CPU seconds, with those of the compilers and of the program, as the median of five runs.
"""

import resource
import statistics
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

REPEATS = 5
PROGRAM = """
__global__ void add(const float* a, float* b, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) b[i] += a[i];
}
int main() {
    const int n = 50000;
    HOST_ARRAY;
    float *a, *b;
    cudaMalloc(&a, n * 4), cudaMalloc(&b, n * 4);
    cudaMemcpy(a, &x[0], n * 4, cudaMemcpyHostToDevice), cudaMemcpy(b, &x[0], n * 4, cudaMemcpyHostToDevice);
    add<<<(n + 255) / 256, 256>>>(a, b, n);
    cudaMemcpy(&x[0], b, n * 4, cudaMemcpyDeviceToHost);
    PRINT;
}
"""
STYLES = {
    "C": '#include <stdio.h>\n#define HOST_ARRAY static float x[n] = {1}\n#define PRINT printf("%g", x[0])',
    "C++": "#include <iostream>\n#include <vector>\n"
    "#define HOST_ARRAY std::vector<float> x(n, 1)\n#define PRINT std::cout << x[0]",
}


def cpu_seconds(path: Path, text: str) -> float:
    """Save a program, run it, and return the CPU time that took."""
    path.write_text(text)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    printed = subprocess.check_output([sys.executable, "-m", "wavefront", "run", "--simulator", path])
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert printed == b"2"
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "add.cu")
        for style, head in STYLES.items():
            texts = [f"{head}\n{PROGRAM}// {uuid.uuid4()}\n" for _ in range(REPEATS)]
            edited = statistics.median(cpu_seconds(path, text) for text in texts)
            unchanged = statistics.median(cpu_seconds(path, texts[-1]) for _ in range(REPEATS))
            print(f"{style}: {unchanged:.2f} s unchanged, {edited:.2f} s edited")
