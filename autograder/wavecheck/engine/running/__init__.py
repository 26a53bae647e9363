"""How each kind of answer is run: a kernel, a function or a driver."""
