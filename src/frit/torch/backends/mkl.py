"""frit does not call MKL itself."""


def is_available() -> bool:
    return False
