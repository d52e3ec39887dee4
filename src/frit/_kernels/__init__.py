"""The kernels that frit itself has written in the tile language."""
