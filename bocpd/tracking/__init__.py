"""Benchmark histories: read one, find the commits that changed it, and report them."""
