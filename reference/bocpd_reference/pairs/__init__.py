"""One conjugate pair a file."""
