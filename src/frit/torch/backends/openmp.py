"""frit does not use OpenMP."""


def is_available() -> bool:
    return False
