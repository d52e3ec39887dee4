"""The libraries whose imports frit can take over."""

# The door of the package `name` is `frit.name`. NumPy's is the odd one out: other libraries need the real NumPy, so it
# is redirected only in the user's own code. Every other door is redirected in the whole process.
NUMPY = "numpy"

# Door -> companion packages that it lacks. The real ones cannot stand on the door, so importing them is refused.
DOORS: dict[str, tuple[str, ...]] = {NUMPY: (), "cupy": ("cupyx",)}

# A program that uses one of these keeps its host data in NumPy, and so gets the real NumPy.
DEVICE_LIBRARIES = frozenset({"cupy", "cupyx", "torch", "torchvision", "apex", "triton"})
