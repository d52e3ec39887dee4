"""Sparse matrices are built from arrays, multiply them and are indexed by them."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

n = 6
rows, columns = np.arange(12) % n, (np.arange(12) * 5 // 3) % n
matrix = sparse.coo_matrix((np.arange(12) + 1.0, (rows, columns)), shape=(n, n)).tocsr()
vector = np.arange(n) / 2
dense = np.arange(n * n).reshape(n, n) % 4 * 1.0

for a in (matrix, sparse.csr_array(matrix), sparse.csc_array(matrix)):
    print(a @ vector, vector @ a, a.dot(vector * 2), a.T @ dense[:, :2], dense[:2] @ a, sep="\n")
    print(a + dense, dense - a, a.multiply(dense).toarray(), sep="\n")
    print(a[np.array([0, 2]) + 1].toarray(), a[:, vector > 1].shape, a[rows[:3], columns[:3]], sep="\n")
    print(np.asarray(a.sum(axis=1)).ravel() * vector, np.sum(a), np.abs(-a).max(), np.diff(a.indptr))
print(matrix * vector, (vector * sparse.csr_array(matrix)).toarray(), sep="\n")

print(sparse.csr_matrix(dense > 1).nnz, sparse.csr_array(dense.T)[[1]].toarray(), sparse.issparse(dense))
print(sparse.csr_array((np.ones(3), np.arange(3)[::-1], np.arange(4))).toarray())
print(sparse.hstack([matrix, np.ones((n, 1))]).shape, sparse.kron(np.eye(2), matrix).nnz)
editable = sparse.lil_matrix((n, n), dtype=np.float32)
editable[0, :] = vector
editable.setdiag(np.ones(n) * 3)
print(editable.toarray()[:2])
scaled = matrix.copy()
scaled.data = np.square(scaled.data) - 1
scaled.data *= np.arange(scaled.nnz) % 2
print(scaled.nnz, scaled @ vector, np.allclose(scaled.todense(), scaled.toarray()))

laplacian = sparse.diags([-np.ones(n - 1), np.full(n, 2.0), -np.ones(n - 1)], [-1, 0, 1], format="csc")
print(np.round(linalg.spsolve(laplacian, vector), 6))
operator = linalg.LinearOperator((n, n), matvec=lambda x: np.arange(1, n + 1) * x, dtype=np.float64)
print(np.round(linalg.cg(operator, vector + 1, x0=np.zeros(n), rtol=1e-12)[0], 6))
print(np.round(linalg.eigsh(laplacian, k=2, v0=vector + 1)[0], 6))

rank = np.ones(n) / n
for _ in range(20):
    rank = 0.85 * (matrix @ rank) + 0.15 / n
    rank /= rank.sum()
print(np.round(rank, 6), csgraph.connected_components(matrix)[0], csgraph.shortest_path(dense, indices=0))
