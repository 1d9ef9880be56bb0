"""Posterior families that several pairs share: their distances and merges."""
