"""frit does not use Apple's GPUs."""


def is_available() -> bool:
    return False


is_built = is_available
