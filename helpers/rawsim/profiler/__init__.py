"""From the counts of a launch's warps to its estimated time on a GPU. docs/profile.md explains the model."""
