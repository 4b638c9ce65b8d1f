"""The parts of the benchmark of OpenMP kernels."""
