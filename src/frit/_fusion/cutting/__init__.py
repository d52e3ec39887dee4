"""Decides which steps of a graph share a kernel."""
