"""Asks which cards this machine has, without starting a driver in this process, which would spoil it for a fork."""

import os
import re
import sys
from typing import NamedTuple

from frit._toolchain.system import THIS_SYSTEM, System, Version, matches, read_text
from frit._toolchain.vendor import open_library

# Attributes 75 and 76 are the two halves of the compute capability.
_ASK_DRIVER = """
import ctypes, sys
driver, number, card, name = ctypes.CDLL(sys.argv[1]), ctypes.c_int(), ctypes.c_int(), ctypes.create_string_buffer(256)
def ask(call, *arguments):
    return 0 if call(ctypes.byref(number), *arguments) else number.value
status, cards = driver.cuInit(0), []
for index in range(0 if status else ask(driver.cuDeviceGetCount)):
    driver.cuDeviceGet(ctypes.byref(card), index)
    driver.cuDeviceGetName(name, len(name), card)
    major, minor = (ask(driver.cuDeviceGetAttribute, attribute, card) for attribute in (75, 76))
    cards.append((name.value.decode(errors="replace"), f"sm_{major}{minor}"))
print(ascii((status, ask(driver.cuDriverGetVersion), cards)))
"""
NO_ANSWER = -1


class Card(NamedTuple):
    name: str
    target: str


class DriverAnswer(NamedTuple):
    status: int  # of cuInit
    cuda: Version  # the newest CUDA that the driver supports
    cards: list[Card]


def ask_nvidia_driver(path: str | None = None) -> DriverAnswer:
    """Without `path`, it asks the driver that the engine uses."""
    import subprocess
    from ast import literal_eval

    try:
        command = [sys.executable, "-I", "-S", "-c", _ASK_DRIVER, path or open_library("cuda")._name]
        printed = subprocess.run(command, capture_output=True, timeout=120).stdout
        status, version, cards = literal_eval(printed.decode().splitlines()[-1])
    except (OSError, ValueError, SyntaxError, IndexError, subprocess.TimeoutExpired):
        return DriverAnswer(NO_ANSWER, (), [])
    return DriverAnswer(status, (version // 1000, version % 1000 // 10) if version else (), [Card(*c) for c in cards])


def amd_cards(system: System = THIS_SYSTEM) -> list[Card]:
    """All that the kernel's driver lists, whether or not this process may use them."""
    cards = []
    for node in reversed(matches(system.at("/sys/class/kfd/kfd/topology/nodes"), "[0-9]*")):
        stated = re.search(r"^gfx_target_version (\d+)", read_text(os.path.join(node, "properties")), re.MULTILINE)
        if stated and (number := int(stated[1])):  # A CPU's is 0.
            target = f"gfx{number // 10000}{number // 100 % 100:x}{number % 100:x}"
            cards.append(Card(read_text(os.path.join(node, "name")).strip() or target, target))
    return cards
