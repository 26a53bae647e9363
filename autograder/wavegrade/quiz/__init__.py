"""`wavegrade quiz`: a sheet of pencil questions on each student's own kernel, and a key."""
