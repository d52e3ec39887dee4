"""`cupyx.scipy.sparse`: one line of code, run on it and on SciPy."""

import pickle

import numpy
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

import frit
import frit.cupy as cp
from frit.cupyx.scipy import sparse

LINES = """
    A; A.T; A.T.tocsr(); A.tocsc(); A.conj().T; A.astype('D'); sp.csr_matrix(B); sp.csc_matrix(D); sp.csr_matrix(v)
    A @ v; A * v; A.dot(M); A @ M[:, ::2]; A @ M[:, :0]; A.T @ u; u @ A; D.T @ A; D * A.T; A @ xp.arange(7)
    A @ B.T; A.T @ B; A * B.T.tocsr(); Z @ v; Z.T @ u; Z @ A.T; A @ Z.T; A + Z; Z.multiply(A); A.multiply(Z)
    A + B; A - B.tocsc(); A + D; D - A; -A; 2 * A; A * 1j; A.astype('D') / 4; A + 0; A.multiply(B); A.multiply(D)
    A.sum(); A.sum(0); A.sum(-1); A.mean(1); A.diagonal(); A.diagonal(2); A.T.diagonal(-1); A.toarray(); A.nnz; A.shape
    A[1]; A[-1, 3]; A[1:4]; A[:, 2:]; A[::-2, 1:5]; A[xp.array([3, 0, 3])]; A.T[2]; A[2:2]
    sp.csr_matrix((v[:4], (xp.array([2, 0, 2, 1]), xp.array([1, 3, 1, 0])))); sp.csr_matrix((0, 3), dtype='f')
    sp.csr_matrix((v[:3], xp.array([2, 0, 2]), xp.array([0, 0, 3]))) @ v[:3]
    sp.csc_matrix((A.data, A.indices, A.indptr)); A @ (v * 1j); A.multiply(v)
    sp.eye(3, 4, 1, format='csr'); sp.identity(2, 'f', 'csc'); sp.diags([1., -2., 1.], [-1, 0, 1], (4, 5), 'csr')
    sp.diags(v, 1, format='csr'); sp.issparse(A); sp.issparse(D); sp.isspmatrix_csr(A.T); A.has_canonical_format
"""


def names(xp, sp, dtype):
    rng = numpy.random.default_rng(0)

    def dense(*shape, density=1):
        parts = rng.normal(size=(2, *shape)) * (rng.random(shape) < density)
        return (parts[0] + 1j * parts[1] if dtype in "FD" else parts[0]).astype(dtype)

    A, B = (sp.csr_matrix(xp.asarray(dense(5, 7, density=0.4) * (numpy.arange(5) != 2)[:, None])) for _ in range(2))
    arrays = {"v": dense(7), "u": dense(5), "M": dense(7, 3), "D": dense(5, 7)}
    Z = sp.csr_matrix((5, 7), dtype=dtype)
    return {"xp": xp, "sp": sp, "A": A, "B": B, "Z": Z} | {name: xp.asarray(each) for name, each in arrays.items()}


@pytest.mark.parametrize("dtype", "fD")
def test_lines(quick, dtype):
    ours, theirs = names(cp, sparse, dtype), names(numpy, scipy.sparse, dtype)
    for line in filter(None, map(str.strip, LINES.replace("\n", ";").split(";"))):
        found, wanted = eval(line, ours), eval(line, theirs)
        assert sparse.issparse(found) == scipy.sparse.issparse(wanted), line
        if sparse.issparse(found):
            found.get().check_format()
            found, wanted = found.toarray(), wanted.toarray()
        assert_allclose(cp.asnumpy(found), numpy.asarray(wanted), 1e-5, 1e-6, err_msg=line, strict=True)


@pytest.mark.parametrize(("density", "width"), [(0.01, 1), (0.3, 1), (0.05, 37)])
def test_kernels(compiled, density, width):
    host = scipy.sparse.random(301, 200, density, "csr", rng=0)
    dense = numpy.random.default_rng(0).normal(size=(200, width))
    assert_allclose((sparse.csr_matrix(host) @ cp.asarray(dense)).get(), host @ dense, 1e-13, 1e-14)


def test_changes_in_place(quick):
    data = cp.array([1.0, 2, -1, 0])
    A = sparse.csr_matrix((data, cp.array([2, 0, 2, 1]), cp.array([0, 3, 4])))
    before = A @ cp.ones(3)
    data *= 2
    assert before.tolist() == [2, 0] and (A @ cp.ones(3)).tolist() == [4, 0]
    assert not A.has_sorted_indices
    A.sort_indices()
    assert A.has_sorted_indices and not A.has_canonical_format
    A.sum_duplicates()
    assert A.nnz == 3
    A.eliminate_zeros()
    again = pickle.loads(pickle.dumps(A))
    assert [each.tolist() for each in (again.data, again.indices, again.indptr)] == [[4], [0], [0, 1, 1]]


def test_gradients(quick):
    A, v, u = map(names(cp, sparse, "d").get, "Avu")

    def loss(data, v):
        return u @ (sparse.csr_matrix((data, A.indices, A.indptr), A.shape) @ v)

    of_data, of_v = frit.grad(loss, (0, 1))(A.data, v)
    assert_allclose(of_v.get(), (u @ A.toarray()).get())
    assert_allclose(of_data.get(), cp.outer(u, v)[A.toarray() != 0].get())


@pytest.mark.parametrize(
    ("line", "error"),
    [
        *((line, ValueError) for line in ("A @ u", "A @ A", "A @ 2", "A + A.T", "A.astype(int)", "A.sum(2)")),
        *((f"sp.csr_matrix({text})", ValueError) for text in ("(-1, 2)", "D, (2, 2)", "[1]", "(v, ([0], [0]))")),
        ("sp.csr_matrix((v[:1], ([0], [9])), (2, 2))", ValueError),
        ("sp.csr_matrix((v[:2], [0, 9], [0, 2]), (1, 7))", ValueError),
        ("sp.csr_matrix((v[:2], [0, 1], [0, 2, 1, 2]))", ValueError),
        ("A @ v.get()", TypeError),
        ("A[5]", IndexError),
        *((line, NotImplementedError) for line in ("A + 1", "A.asformat('coo')", "A[[0], [0]]")),
    ],
)
def test_bad_calls(quick, line, error):
    with pytest.raises(error):
        eval(line, names(cp, sparse, "d"))
        frit.synchronize()
