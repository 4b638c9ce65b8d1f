"""The speed of `auspex report`, and the picture of it in the docs."""
