"""What watches a kernel run: one check or one counter a file. `hooks` has the interface, and `registry` the list."""
