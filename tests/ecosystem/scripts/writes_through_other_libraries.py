"""Other libraries write into arrays, while work that reads those arrays may still be pending."""

import io
import random

import numpy as np
import pandas as pd
from scipy import linalg, ndimage, sparse, special

image = np.arange(30.0).reshape(5, 6) % 7

smooth = np.zeros_like(image)
before = smooth + 1
ndimage.maximum_filter(image * 2, size=3, output=smooth)
print(before[0], smooth[0], (smooth + 1)[0], sep="\n")

doubled = image * 2
ndimage.minimum_filter1d(image, 3, axis=1, output=image)
print(doubled[1], image[1], sep="\n")

stack = np.zeros((2, 5, 6))
for channel in range(2):
    ndimage.convolve(image + channel, np.ones((3, 3)), output=stack[channel])
ndimage.sobel(image.T, output=stack[0].T)
print(stack.sum(axis=(1, 2)), stack[:, 2])

current, following = image.copy(), np.empty_like(image)
for _ in range(4):
    ndimage.laplace(current, output=following)
    following *= 0.125
    following += current
    current, following = following, current
print(current[2])

labels = np.empty(image.shape, dtype=np.int32)
print(ndimage.label(image > 1, output=labels), labels.max(), labels[0])
mask = np.zeros(image.shape, bool)
ndimage.binary_dilation(image > 3, output=mask)
print(mask.sum(), image[mask].sum())

probability = np.empty(3)
special.expit(np.arange(3.0), out=probability)
print(np.round(probability, 6))
dense = np.zeros((2, 2))
sparse.csr_array(np.eye(2) * 3).toarray(out=dense)
print(dense + 1, linalg.solve(dense, np.ones(2) * 6, overwrite_b=True))
matrix = sparse.csr_array(np.ones((2, 3)))
matrix.data = np.arange(6.0) % 2
matrix.eliminate_zeros()
print(matrix.nnz, matrix.toarray())

column = np.arange(4.0)
series = pd.Series(column, copy=False)
column[0] = 9
print(series.tolist())

received = np.zeros(4, np.uint8)
io.BytesIO(b"abcd").readinto(received.data)
order = np.arange(6) * 10
random.Random(0).shuffle(order)
print(received + 1, order)
