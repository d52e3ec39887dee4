"""frit does not use oneDNN."""


def is_available() -> bool:
    return False
