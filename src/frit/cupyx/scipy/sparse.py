"""Sparse matrices in compressed rows, and in compressed columns for their transposes."""

from frit.cupyx._sparse.building import issparse

isspmatrix = issparse

__all__ = [
    *("csc_matrix", "csr_matrix", "diags", "eye", "identity", "issparse", "isspmatrix", "isspmatrix_csc"),
    *("isspmatrix_csr", "spmatrix"),
]
