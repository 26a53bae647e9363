"""The native routines that start blocks, release waiting threads, and stop a launch that would not end."""
