"""An array goes straight into a method that is written in C and checks its argument's type."""

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

laplacian = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(6, 6), format="csc")
factors = linalg.splu(laplacian)
heat = np.arange(6) / 2
for _ in range(3):
    heat = factors.solve(heat + 1) / 4
print(np.round(heat, 6))
