"""Runs programs on real ranks. Starting them is dear, so a file of checks runs in one launch.

A file of checks defines functions named `check_...` and ends with `if __name__ == "__main__": run_checks(globals())`.
Its test module does `@pytest.mark.parametrize("name", names_in(FILE))` and `assert_passed(FILE, 2, name)`.
"""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import traceback
from functools import cache
from pathlib import Path

import frit

FRIT_RUN = (sys.executable, "-m", "frit", "run")
MPIEXEC = Path(sys.executable).with_name("mpiexec")
SECONDS = 400


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return str(probe.getsockname()[1])


def start(*command, cwd=None, **variables):
    path = [Path(frit.__file__).parents[1], Path(__file__).parent, os.getenv("PYTHONPATH")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, filter(None, path)))} | variables
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(list(map(str, command)), cwd=cwd, env=environment, text=True, **pipes)


def finish(process):
    try:
        output, errors = process.communicate(timeout=SECONDS)
    finally:
        process.send_signal(signal.SIGTERM)
    return subprocess.CompletedProcess(process.args, process.returncode, output, errors)


def run_ranks(count, script, *arguments, device="cpu", cwd=None, **variables):
    """`frit run --nproc COUNT SCRIPT`, as a finished process. With the device "cpu", "cuda" tensors work too."""
    options = ("--device", device, "--redirect", "torch", "--nproc", count)
    return finish(start(*FRIT_RUN, *options, script, *arguments, cwd=cwd, **variables))


def names_in(script):
    return re.findall(r"^def (check_\w+)", Path(script).read_text(), re.MULTILINE)


def run_checks(namespace, backend="gloo"):
    """In each rank. The first failure ends the job, since the ranks may be out of step after it."""
    import torch.distributed as dist

    if os.getenv("CHECKS_NCCL") == "card":  # NCCL refuses two ranks on one card, unless it takes them for two machines.
        host = f"rank{os.environ['RANK']}"
        os.environ.update(NCCL_HOSTID=host, NCCL_SOCKET_IFNAME="lo", NCCL_NET="Socket", NCCL_IB_DISABLE="1")
    elif os.getenv("CHECKS_NCCL"):
        import fake_cards  # noqa: F401
    dist.init_process_group(os.getenv("CHECKS_BACKEND", backend))
    report, passed = Path(os.environ["CHECKS_FOLDER"], str(dist.get_rank())), []
    for name, check in list(namespace.items()):
        if name.startswith("check_") and re.search(os.getenv("CHECKS_ONLY", ""), name):
            try:
                check()
            except BaseException:
                traceback.print_exc()
                raise SystemExit(f"{name} failed") from None
            passed.append(name)
            report.write_text(json.dumps(passed))
    dist.barrier()
    dist.destroy_process_group()


@cache
def _outcome(script, count, **options):
    with tempfile.TemporaryDirectory() as folder:
        done = run_ranks(count, script, cwd=folder, CHECKS_FOLDER=folder, **options)
        reports = [Path(folder, str(rank)) for rank in range(count)]
        return done, [json.loads(report.read_text() or "[]") if report.exists() else [] for report in reports]


def assert_passed(script, count, name, **options):
    """`options` are those of `run_ranks`. All tests with the same ones share a launch."""
    done, passed = _outcome(str(script), count, **options)
    is_last = name == names_in(script)[-1]
    assert all(name in names for names in passed) and not (is_last and done.returncode), done.stdout + done.stderr
