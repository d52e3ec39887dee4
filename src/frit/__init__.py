"""frit: array programs, fused and compiled at run time."""
