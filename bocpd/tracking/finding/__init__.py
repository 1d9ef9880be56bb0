"""Finds the changes in a matrix of measurements. It knows nothing of names, commits or files."""
