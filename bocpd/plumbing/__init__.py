"""Helpers that know nothing of changepoints."""
