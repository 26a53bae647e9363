"""Compile and run a whole CUDA program: its host half in a child process, and its kernels on the simulator.

build.py compiles both halves with the clang of the ziglang wheel. The host half is linked with forward.c, which sends
each call of CUDA's runtime through a pipe to this process, where runtime.py gives it its meaning.
"""
