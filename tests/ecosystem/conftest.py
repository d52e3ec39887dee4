"""An empty folder to run programs in."""

from cli.conftest import project

__all__ = ["project"]
