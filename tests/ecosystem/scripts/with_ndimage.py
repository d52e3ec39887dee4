"""Filters and measurements of images that are arrays."""

import numpy as np
from scipy import ndimage

y, x = np.ogrid[:12, :14]
blobs = ((x - 3) ** 2 + (y - 3) ** 2 < 6) | ((x - 10) ** 2 + (y - 8) ** 2 < 8)
image = blobs * 8.0 + np.random.default_rng(4).integers(0, 3, blobs.shape)

print(np.round(ndimage.gaussian_filter(image, np.array([1, 2]) / 2)[3], 5))
print(ndimage.convolve(image, np.ones((3, 3)) / 8, mode="wrap")[3])
print(ndimage.median_filter(image.T, footprint=np.ones((3, 3), bool))[3], ndimage.sobel(image, output=np.float32).dtype)
print(np.round(np.hypot(ndimage.sobel(image, 0), ndimage.sobel(image, 1))[3], 5))
print(ndimage.generic_filter(image[:3, :4], lambda window: np.max(window) - np.min(window), size=3))

labels, count = ndimage.label(image > 5, structure=np.ones((3, 3)))
print(count, ndimage.sum_labels(image, labels, np.arange(count) + 1), np.bincount(labels.ravel()))
print(np.round(ndimage.center_of_mass(image, labels, np.arange(1, count + 1)), 5))
print([image[box].shape for box in ndimage.find_objects(labels)], image[labels == 2].max())
print((blobs & ~ndimage.binary_erosion(blobs)).sum(), ndimage.distance_transform_edt(blobs).max())

print(ndimage.map_coordinates(image, np.array([[2, 7], [3, 20]]) / 2, order=1), ndimage.zoom(image, 2).shape)
print(ndimage.affine_transform(image, np.eye(2) * 2, offset=np.ones(2), order=0)[1])
