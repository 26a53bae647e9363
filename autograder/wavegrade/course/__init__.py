"""The course as the grader reads it: its assignments, lessons and hidden tests, from source/."""
