"""Linear algebra on stacks of float32, float64 and complex matrices. The callers have checked shapes and dtypes."""
