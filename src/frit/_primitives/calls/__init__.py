"""The opaque primitives: each is a vendor's routine, NumPy's, or some of frit's own kernels."""
