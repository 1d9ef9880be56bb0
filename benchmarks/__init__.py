"""Benchmarks across commits: asv, pytest-benchmark and the gate. See docs/benchmarks.md."""
