"""Differential runs against stock clang. docs/safety.md has the method."""
