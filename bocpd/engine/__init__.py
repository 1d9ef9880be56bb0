"""The recursion: what goes into it, the models and hazards, the filter, and its saved state."""
