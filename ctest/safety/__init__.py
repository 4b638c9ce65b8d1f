"""Differential runs against stock clang. docs/internals/safety.md has the method."""
