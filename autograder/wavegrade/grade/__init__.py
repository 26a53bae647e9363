"""`wavegrade grade`: its steps in order, and what it prints."""
