"""Sparse matrices in compressed rows, and in compressed columns for their transposes."""

from frit.cupyx._sparse.building import diags, eye, identity, issparse, isspmatrix_csc, isspmatrix_csr
from frit.cupyx._sparse.compressed import csc_matrix, csr_matrix, spmatrix

isspmatrix = issparse

__all__ = [
    "csc_matrix", "csr_matrix", "diags", "eye", "identity", "issparse", "isspmatrix", "isspmatrix_csc",
    "isspmatrix_csr", "spmatrix",
]  # fmt: skip
