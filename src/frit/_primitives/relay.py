"""A copy into the order that the program expects, of a block that is better left in the order that it has."""

from frit._primitives.elementwise import COPY, Generic
from frit._primitives.form import Form
from frit._primitives.node import Operation, operation_of

RELAY = Generic("relay", COPY.formula, COPY.function, 0, widens=False)


def relay_of(form: Form) -> Operation:
    """Puts what is read through `form` in C order."""
    return operation_of(RELAY, (form,), form.viewed(form.shape), (form.dtype,))
