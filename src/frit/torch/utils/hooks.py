from frit.torch._hooks import RemovableHandle

__all__ = ["RemovableHandle"]
