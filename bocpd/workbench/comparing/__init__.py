"""`fit` and `compare`: models, by their evidence on one series."""
