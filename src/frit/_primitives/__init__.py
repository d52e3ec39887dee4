"""The node type and the closed set of primitives, each with its tile formula and its NumPy evaluation."""
