"""How each kind of answer is run: a kernel, a plain function, a driver. Nothing here knows any lesson."""
