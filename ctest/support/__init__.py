"""What the benchmarks and the safety harness share."""
