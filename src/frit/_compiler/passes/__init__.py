"""Rewrites of the tile IR that hold for every target. Each changes a kernel in place."""
