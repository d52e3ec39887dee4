"""The names of `frit.numpy` that are not simply NumPy's functions."""

from frit.numpy._namespace import Namespace

_OWN = {
    "_attributes": ("flatiter",),
    "_classes": ("broadcast", "vectorize"),
    "_errstate": ("errstate", "seterr"),
    "_grids": ("mgrid", "ogrid", "r_", "c_"),
    "_ndarray": ("ndarray",),
    "_random": ("random.Generator", "random.RandomState", "random.default_rng", "random.shuffle"),
    "_ufunc": ("ufunc",),
}

NAMESPACE = Namespace("frit.numpy", {name: f"frit.numpy.{module}" for module, names in _OWN.items() for name in names})
