"""Updates of a model's parameters: the formulas, and the ways to run them on many values."""
