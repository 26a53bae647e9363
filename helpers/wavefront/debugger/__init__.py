"""The debugger. rawsim.recording records launches, and the page in static/ steps through them without asking Python."""
