"""Reverse-mode differentiation: the tape, the rules of the primitives, and the backward pass."""
