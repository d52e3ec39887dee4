"""What NumPy needs in order to print an array."""

from itertools import product

import numpy

from frit._graph.exchange import peek, to_host
from frit._graph.value import Value
from frit._ops.access.slicing import sliced
from frit._primitives.node import Array

_WORTH_SPARING_BYTES = 1 << 24


def printable(value: Value) -> Array:
    """A host array that prints as the value does. Of a large one, only the corners that are shown are filled in."""
    form, options = value._form, numpy.get_printoptions()
    edge = options["edgeitems"]
    if form.nbytes < _WORTH_SPARING_BYTES or form.size <= options["threshold"] or edge < 1:
        return to_host(value)
    array = numpy.empty(form.shape, form.dtype.numpy)  # Its untouched pages cost no memory.
    ends = [(slice(edge), slice(-edge, None)) if extent > 2 * edge else (slice(None),) for extent in form.shape]
    whole = peek(value) if form.device.is_host else None
    for corner in product(*ends):
        array[corner] = peek(sliced(value, corner)) if whole is None else whole[corner]
    return array
