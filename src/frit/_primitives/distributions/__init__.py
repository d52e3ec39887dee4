"""Distributions as elementwise functions of (position, key, parameters), so that their draws fuse too."""
