"""Compiles and runs a kernel on one device. It does so in a child, since a bad driver can crash or hang a process."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import warnings
from typing import Any

from frit._config import settings
from frit._toolchain import bundle
from frit._toolchain.build import CompileError
from frit._toolchain.host import find_command
from frit._toolchain.system import read_text

_SECONDS = 120
_MARK = "trial: "


def _report(**facts: Any) -> None:
    print(f"\n{_MARK}{json.dumps(facts)}", flush=True)


def _run_kernel() -> None:
    from frit._runtime.choosing import default_device, default_name

    settings.jit = "always" if find_command("c") else "auto"
    _report(device=default_name())
    _report(device=default_device().name)

    import numpy

    import frit.numpy
    from frit._records import counts

    # Every value and partial sum is a whole number that float32 holds, so the results must be exact.
    rows = numpy.arange(1 << 14, dtype=numpy.float32).reshape(128, 128)
    on_device = frit.numpy.array(rows)
    try:
        result, expected = numpy.asarray((on_device * 2 + 1).sum(axis=1)), (rows * 2 + 1).sum(axis=1)
    except CompileError:
        if not bundle.active() or counts.compiles:
            raise
        result, expected = numpy.asarray(on_device), rows  # With a bundle, no compiler is needed.
    if not numpy.array_equal(result, expected):
        raise ArithmeticError(f"the device gave {result.flat[:4]}, not {expected.flat[:4]}")
    loaded = re.findall(r"/.*/lib(?:cuda|nvrtc|amdhip64|hiprtc)\.so.*", read_text("/proc/self/maps"))
    _report(works=True, compiled=counts.compiles > 0, libraries=sorted(set(loaded)))


def try_device(name: str | None) -> dict[str, Any]:
    """With no name, the default device. An empty cache makes the compiler prove itself."""
    result: dict[str, Any] = {
        "device": name or "default",
        "works": False,
        "compiled": False,
        "libraries": [],
        "error": None,
    }
    with tempfile.TemporaryDirectory(prefix="frit-") as folder:
        environment = {**os.environ, "FRIT_CACHE_DIR": folder} | ({"FRIT_DEVICE": name} if name else {})
        command = [sys.executable, "-P", "-m", __name__]
        try:
            done = subprocess.run(command, capture_output=True, env=environment, timeout=_SECONDS)
            printed, ending = done.stdout, _ending(done.returncode, done.stderr.decode(errors="replace"))
        except subprocess.TimeoutExpired as late:
            printed, ending = late.stdout or b"", f"gave no answer in {_SECONDS} s"
    for line in printed.decode(errors="replace").splitlines():
        if line.startswith(_MARK):
            result |= json.loads(line.removeprefix(_MARK))
    return result | {"works": False, "error": ending} if ending else result


def _ending(status: int, errors: str) -> str | None:
    if status < 0:
        return f"crashed: {signal.strsignal(-status)}. {errors[-500:]}".strip()
    return f"ended with status {status}. {errors[-500:]}".strip() if status else None


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # The survey says the same, with advice.
    try:
        _run_kernel()
    except Exception as error:
        _report(error=f"{type(error).__name__}: {error}")
