"""Detectors on a pipe of series, which can stop and resume with no alarm lost or repeated."""
