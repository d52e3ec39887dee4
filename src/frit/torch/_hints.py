"""The settings of PyTorch's compilers. They only bear on speed, so a program may set any, and read back what it set."""

from typing import Any


class Group:
    """A setting that was never set: false, and able to hold further ones."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return vars(self).setdefault(name, Group())

    def __bool__(self) -> bool:
        return False
