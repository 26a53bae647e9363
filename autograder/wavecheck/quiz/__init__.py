"""A pencil quiz on one launch of a student's own kernel.

`inputs` draws a tiny launch, and `listing` reads the kernel's text. `trace` records the launch and finds what is
certain in it. `questions` and `deletions` ask about that, `making` chooses among them, and `sheet` shows the result.
"""
