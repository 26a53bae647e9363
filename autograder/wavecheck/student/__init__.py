"""What a student runs: the `wavefront` command, the visible checks, and the JupyterLab extension."""
