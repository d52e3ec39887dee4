"""A rank that fails ends the whole job, soon, and with its number and the cause."""

import signal
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from ranks import FRIT_RUN, MPIEXEC, finish, free_port, start

from frit import torch

PROGRAM = Path(__file__).with_name("job_program.py")
RUN = (*FRIT_RUN, "--device", "cpu", "--redirect", "torch")
slow = pytest.mark.slow


def case(*values):
    return pytest.param(*values, marks=slow)


@pytest.fixture
def begin(tmp_path):
    started = []

    def begin(*command, **variables):
        started.append(start(*command, cwd=tmp_path, FRIT_JIT="never", **variables))
        return started[-1]

    yield begin
    for process in started:
        process.kill()


def is_alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def wait_until(condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def assert_ended_well(folder):
    pids = [int(pid) for file in folder.glob("pids *") for pid in file.read_text().split()]
    assert len(pids) >= 2
    wait_until(lambda: not any(map(is_alive, pids)), 5)
    assert time.time() - float((folder / "fell").read_text()) < 10
    saved = torch.load(folder / "checkpoint.pt")
    assert saved["step"] >= 2 and saved["weights"].tolist() == [saved["step"]] * (1 << 16)


@pytest.mark.parametrize(
    "fate, status, cause",
    [
        ("raise", 1, "rank 1 raised KeyError: 'no such batch'"),
        ("kill", 137, "rank 1 was killed by SIGKILL"),
        case("exit", 3, "rank 1 exited with status 3"),
        case("leave", 1, "rank 0 raised RuntimeError: all_reduce waits for rank 1, which has ended without it"),
    ],
)
def test_under_nproc(begin, tmp_path, fate, status, cause):
    done = finish(begin(*RUN, "--nproc", 2, PROGRAM, fate, HAS_CHILD="1"))
    assert done.returncode == status and cause in done.stderr.splitlines()[-1], done.stderr
    assert_ended_well(tmp_path)


@pytest.mark.parametrize("number", [signal.SIGINT, case(signal.SIGTERM), case(signal.SIGKILL)])
def test_a_signal_to_the_launcher(begin, tmp_path, number):
    launcher = begin(*RUN, "--nproc", 2, PROGRAM, "none", TMPDIR=str(tmp_path))
    wait_until((tmp_path / "fell").exists, 300)
    launcher.send_signal(number)
    assert finish(launcher).returncode == (-number if number == signal.SIGKILL else 128 + number)
    assert_ended_well(tmp_path)


@slow
@pytest.mark.parametrize(
    "fate, status, cause",
    [
        ("raise", 1, "rank 1 raised KeyError: 'no such batch'"),
        ("kill", 137, "rank 1 was killed by SIGKILL"),
        ("exit", 3, "rank 1 exited with status 3"),
    ],
)
def test_under_mpiexec(begin, tmp_path, fate, status, cause):
    done = finish(begin(MPIEXEC, "-n", 2, *RUN, PROGRAM, fate, HAS_CHILD="1"))
    assert done.returncode == status and cause in done.stderr, done.stderr
    assert_ended_well(tmp_path)


@pytest.mark.parametrize(
    "fate, words",
    [
        ("raise", ["ProcessRaisedException", "Process 1 terminated", "KeyError: 'no such batch'"]),
        case("kill", ["ProcessExitedException: process 1 terminated with signal SIGKILL"]),
        case("exit", ["ProcessExitedException: process 1 terminated with exit code 3"]),
    ],
)
def test_under_spawn(begin, tmp_path, fate, words):
    done = finish(begin(*RUN, PROGRAM, fate, "spawn", MASTER_PORT=free_port()))
    assert done.returncode == 1 and all(each in done.stderr for each in words), done.stderr
    assert_ended_well(tmp_path)


@slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_to_the_parent_that_spawned(begin, tmp_path, number):
    parent = begin(*RUN, PROGRAM, "none", "spawn", MASTER_PORT=free_port())
    wait_until((tmp_path / "fell").exists, 300)
    parent.send_signal(number)
    assert finish(parent).returncode == -number
    assert_ended_well(tmp_path)


@slow
@pytest.mark.parametrize(
    "fate, victim, cause",
    [
        ("raise", None, "rank 1 raised KeyError"),
        ("kill", None, "rank 1 died"),
        ("none", 0, "rank 0, which kept the rendezvous, is gone"),
    ],
)
def test_ranks_that_nothing_supervises(begin, tmp_path, fate, victim, cause):
    """As under srun, which by default lets the other tasks run on."""
    shared = {"WORLD_SIZE": "3", "MASTER_PORT": free_port()}
    ranks = [begin(*RUN, PROGRAM, fate, RANK=str(rank), **shared) for rank in range(3)]
    if victim is not None:
        wait_until((tmp_path / "fell").exists, 300)
        ranks[victim].kill()
    ended = list(map(finish, ranks))
    assert all(done.returncode for done in ended) and cause in ended[2].stderr, ended[2].stderr
    assert_ended_well(tmp_path)


@slow
def test_every_node_hears_of_it(begin, tmp_path):
    options = ("-m", "torch.distributed.run", "--nnodes=2", f"--master_port={free_port()}")
    for node in [begin(*RUN, *options, f"--node_rank={node}", PROGRAM, "kill") for node in range(2)]:
        done = finish(node)
        assert done.returncode and "rank 1 was killed by SIGKILL" in done.stderr, done.stderr
    assert_ended_well(tmp_path)


@slow
def test_a_rank_that_ignores_the_request_to_end_is_killed(begin, tmp_path):
    (tmp_path / "deaf.py").write_text(
        "import os, signal, time\n"
        "signal.signal(signal.SIGTERM, signal.SIG_IGN)\n"
        "if os.environ['RANK'] == '0':\n"
        "    print(os.getpid(), file=open('deaf', 'w'), flush=True), time.sleep(900)\n"
        "while not os.path.exists('deaf'): time.sleep(0.01)\n"
        "time.sleep(0.2), 1 / 0\n"
    )
    done = finish(begin(*RUN, "--nproc", 2, "deaf.py"))
    assert "rank 1 raised ZeroDivisionError" in done.stderr and not is_alive(int((tmp_path / "deaf").read_text()))


EARLY = """
import os, sys, time, torch
if os.environ["RANK"] == "1":
    if not os.fork():  # It keeps the rank's line to mpiexec open, as a loader's worker would.
        time.sleep(900)
    exec(sys.argv[1])
torch.distributed.init_process_group("gloo")
"""


@slow
@pytest.mark.parametrize(
    "fate, status, cause",
    [
        ("1 / 0", 1, "rank 1 raised ZeroDivisionError"),
        ("sys.exit(3)", 3, "rank 1 exited with status 3"),
        ("os.kill(os.getpid(), 15)", 143, "rank 1 was killed by SIGTERM"),
    ],
)
def test_under_mpiexec_before_the_ranks_have_met(begin, tmp_path, fate, status, cause):
    (tmp_path / "early.py").write_text(EARLY)
    done = finish(begin(MPIEXEC, "-n", 2, *RUN, "early.py", fate))
    assert done.returncode == status and cause in done.stderr, done.stderr


@slow
def test_under_mpiexec_a_program_that_started_mpi_itself(begin, tmp_path):
    (tmp_path / "own.py").write_text(
        "import time, mpi4py.MPI, torch.distributed as dist\n"
        "dist.init_process_group('gloo')\n"
        "(open('fell', 'w'), 1 / 0) if dist.get_rank() else time.sleep(900)"
    )
    assert finish(begin(MPIEXEC, "-n", 2, *RUN, "own.py")).returncode == 1 and (tmp_path / "fell").exists()


@slow
def test_under_mpiexec_programs_without_pytorch_fail_alone(begin, tmp_path):
    (tmp_path / "sweep.py").write_text(
        "import os, time\n"
        "if os.environ['RANK'] == '1': open('fell', 'w'), 1 / 0\n"
        "while not os.path.exists('fell'): time.sleep(0.02)\n"
        "time.sleep(1), print('done')"
    )
    done = finish(begin(MPIEXEC, "-n", 2, *RUN, "sweep.py"))
    assert (done.returncode, done.stdout) == (1, "done\n"), done.stderr


@slow
@pytest.mark.parametrize("status", [0, 3])
def test_under_mpiexec_a_rank_that_exits_while_another_works(begin, tmp_path, status):
    (tmp_path / "uneven.py").write_text(
        "import os, psutil, sys, time, torch.distributed as dist\n"
        "dist.init_process_group('gloo')\n"
        "dist.all_gather_object(parents := [0, 0], os.getppid())\n"
        "if dist.get_rank(): sys.exit(int(sys.argv[1]))\n"
        "def runs():\n"
        "    try: return psutil.Process(parents[1]).status() != psutil.STATUS_ZOMBIE\n"
        "    except psutil.NoSuchProcess: return False\n"
        "while runs(): time.sleep(0.02)\n"
        "time.sleep(900 if int(sys.argv[1]) else 0.5), print('done')"
    )
    done = finish(begin(MPIEXEC, "-n", 2, *RUN, "uneven.py", status))
    if status:
        assert done.returncode == 3 and "rank 1 exited with status 3" in done.stderr, done.stderr
    else:
        assert (done.returncode, done.stdout, done.stderr) == (0, "done\n", "")


@slow
def test_timeouts_on_mpi(begin, tmp_path):
    (tmp_path / "late.py").write_text(
        "import datetime, os, time, pytest, torch, torch.distributed as dist\n"
        "dist.init_process_group('gloo')\n"
        "group, briefly = dist.new_group(timeout=datetime.timedelta(seconds=3)), datetime.timedelta(seconds=0.1)\n"
        "time.sleep(900 * dist.get_rank())\n"
        "with pytest.raises(RuntimeError, match=r'ranks .1. did not come'): dist.monitored_barrier(timeout=briefly)\n"
        "with pytest.raises(RuntimeError, match='rank 1 did not come'): dist.new_group(timeout=briefly)\n"
        "with pytest.raises(RuntimeError, match='within 0.1 s'): dist.barrier(async_op=True).wait(briefly)\n"
        "dist.all_reduce(torch.ones(1), group=group)"
    )
    done = finish(begin(*RUN, "--nproc", 2, "late.py"))
    assert "rank 0 raised RuntimeError: all_reduce did not finish within the timeout of 3 s" in done.stderr, done.stderr
