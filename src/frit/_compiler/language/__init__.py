"""The tile language: Triton's, from a function's Python source to the tile IR. `entry.py` is the way in."""
