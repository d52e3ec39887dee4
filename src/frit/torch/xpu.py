"""frit does not use Intel's GPUs."""


def is_available() -> bool:
    return False


def device_count() -> int:
    return 0
