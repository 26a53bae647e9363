"""The check engine, which knows no lesson.

A `Check` has requirements, a runner and a reference. A `Trial` runs an answer on each case and compares the result
with the reference's. `judging` turns that into verdicts and points, and `explaining` describes the first failure.
`tracing` then runs that failure again, and follows its wrong value back.
The reference is a NumPy model (`modelled`) or a key (`declared`).

A check judges behaviour, never text. Endless loops are stopped by counting loop rounds or lines, so that a verdict does
not depend on the machine's load.
"""
