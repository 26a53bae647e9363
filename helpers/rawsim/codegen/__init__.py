"""Translate a flat program to LLVM IR and compile it for this CPU."""
