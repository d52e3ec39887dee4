"""What a device says of itself to a program that asks."""

from frit._runtime.device import Device


def model_name(device: Device) -> str:
    if not device.name.startswith("cuda"):
        return f"frit's {device.name}"
    from cuda.bindings import driver

    from frit._runtime.cuda.context import check

    card = check(driver.cuDeviceGet(int(device.name.partition(":")[2])))
    return check(driver.cuDeviceGetName(256, card)).partition(b"\0")[0].decode().strip()


def free_and_total_bytes(device: Device) -> tuple[int, int]:
    if not device.name.startswith("cuda"):
        import psutil

        memory = psutil.virtual_memory()
        return memory.available, memory.total
    from cuda.bindings import driver

    from frit._runtime.cuda.context import check

    device._context.enter()  # type: ignore[attr-defined]
    result = driver.cuMemGetInfo()
    check(result)
    return result[1], result[2]
