"""The steps, mistakes and drawings that several answers share."""
