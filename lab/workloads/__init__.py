"""Runnable programs made of the corpus's projects, whose block counts label the model of heat."""
