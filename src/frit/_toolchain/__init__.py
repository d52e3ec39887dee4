"""Finds compilers, runs them, and caches what they build."""
