"""The manual's measured figures: `make figures`, `make performance` and `make soak`."""
