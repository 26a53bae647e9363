"""What a saved notebook earns: read it, rebuild it, and run it within the limits.

`wavefront status`, `wavefront submit`, Validate, `nbgrader autograde`, Gradescope and `wavegrade grade` all come here.
It needs no nbgrader, which a notebook host may lack.
"""
