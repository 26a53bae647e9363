"""Choose between CuPy and the simulator, and run or copy work on either."""
