"""The regression gate: the working tree against a baseline commit."""
