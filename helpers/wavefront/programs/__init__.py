"""Run a whole CUDA program, for `wavefront run` and `%%cuda`: with nvcc beside a GPU, or else on the simulator."""
