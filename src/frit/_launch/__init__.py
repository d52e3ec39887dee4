"""Launches kernels that are written in the tile language: specialisation, argument packing and autotuning."""
