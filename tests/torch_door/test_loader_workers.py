"""DataLoader with worker processes."""

import multiprocessing
import os
import random
import signal
import threading

import numpy
import pytest
from cli.running import Project, output
from torch_door.oracle import on_device

from frit import torch
from frit.torch.utils.data import DataLoader, Dataset, IterableDataset, TensorDataset, get_worker_info

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


class Computed(Dataset):
    def __init__(self, function, length=6):
        self.function, self.length = function, length

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        return self.function(index)


@pytest.fixture(autouse=True)
def no_worker_is_left():
    before = set(multiprocessing.active_children())
    yield
    assert set(multiprocessing.active_children()) <= before


def lists(loader):
    return [batch.tolist() for batch in loader]


def test_workers_change_neither_the_batches_nor_later_draws():
    def epoch(workers):
        torch.manual_seed(0)
        data = TensorDataset(torch.randn(23, 2).bfloat16(), torch.arange(23))
        return [lists(batch) for batch in DataLoader(data, 4, True, num_workers=workers)], torch.rand(1).item()

    assert epoch(3) == epoch(0)


@pytest.mark.parametrize(("in_order", "expected"), [(True, [0, 1]), (False, [1, 0])])
def test_a_slow_batch(in_order, expected):
    go_on = multiprocessing.Event()
    data = Computed(lambda index: index if index or go_on.wait(60) else None, 2)
    batches = iter(DataLoader(data, None, num_workers=2, in_order=in_order))
    if in_order:
        threading.Timer(0.1, go_on.set).start()
    first = next(batches)
    go_on.set()
    assert [first, *batches] == expected


def test_each_worker_and_epoch_has_its_own_seed():
    def draws(index):
        info = get_worker_info()
        assert (info.id, info.num_workers, info.seed) == (index, 2, torch.initial_seed())
        return random.random(), numpy.random.rand(), torch.rand(1).item()

    def two_epochs():
        loader = DataLoader(Computed(draws, 2), None, num_workers=2, generator=torch.Generator().manual_seed(1))
        return [number for _ in range(2) for sample in loader for number in sample]

    numbers = two_epochs()
    assert len(set(numbers)) == 12 and two_epochs() == numbers


@pytest.mark.parametrize("persistent", [False, True])
def test_worker_init_fn_and_persistence(persistent):
    def prepare(worker):
        get_worker_info().dataset.calls.append(worker)

    data = Computed(lambda index: (index, os.getpid(), list(data.calls)))
    data.calls = []
    loader = DataLoader(data, None, num_workers=2, worker_init_fn=prepare, persistent_workers=persistent)
    abandoned = next(iter(loader))
    samples = [*loader, *loader]
    assert [(index, calls) for index, _, calls in samples] == [(index, [index % 2]) for index in range(6)] * 2
    assert len({process for _, process, _ in [abandoned, *samples]}) == (2 if persistent else 5)


class Uneven(IterableDataset):
    def __iter__(self):
        worker = get_worker_info().id
        return iter(range(10 * worker, 10 * worker + (3, 0, 7)[worker]))


@pytest.mark.parametrize(
    ("drop_last", "expected"),
    [(False, [[0, 1], [20, 21], [2], [22, 23], [24, 25], [26]]), (True, [[0, 1], [20, 21], [22, 23], [24, 25]])],
)
def test_streams_that_end_at_different_times(drop_last, expected):
    loader = DataLoader(Uneven(), 2, num_workers=3, drop_last=drop_last, persistent_workers=True)
    assert lists(loader) == lists(loader) == expected


def test_a_row_travels_without_the_rest_of_its_storage():
    rows = list(DataLoader(torch.arange(4000.0).view(4, 1000), None, num_workers=1))
    assert [(row[0].item(), row.untyped_storage().nbytes()) for row in rows] == [(1000 * i, 4000) for i in range(4)]


def test_batches_that_are_kept_hold_no_file_open():
    before = len(os.listdir("/proc/self/fd"))
    batches = list(DataLoader(Computed(lambda index: numpy.full(100_000, index), 20), num_workers=2))
    assert len(os.listdir("/proc/self/fd")) <= before
    assert [batch[0, -1].item() for batch in batches] == list(range(20))


def test_an_error_is_raised_in_its_turn():
    batches = iter(DataLoader(Computed({0: 0, 1: 1, 3: 3}.__getitem__, 4), None, num_workers=2))
    assert [next(batches), next(batches)] == [0, 1]
    with pytest.raises(KeyError, match=r"worker 0 failed:\nTraceback(.|\n)*KeyError: 2"):
        next(batches)
    assert list(batches) == [3]


def raise_local_class(index):
    raise type("Local", (Exception,), {})("local")


@pytest.mark.parametrize(
    ("function", "options", "error", "message"),
    [
        (raise_local_class, {}, RuntimeError, "Local: local"),
        (lambda index: b"\xff".decode(), {}, RuntimeError, "UnicodeDecodeError"),
        (lambda index: threading.Lock(), {}, TypeError, "cannot pickle"),
        (int, {"worker_init_fn": lambda worker: 1 / 0}, ZeroDivisionError, "worker 0"),
        (lambda index: os._exit(3), {}, RuntimeError, "exited unexpectedly, with status 3"),
        (lambda index: signal.raise_signal(signal.SIGKILL), {}, RuntimeError, "exited unexpectedly, with signal 9"),
        (lambda index: signal.pause(), {"timeout": 0.05}, RuntimeError, "timed out"),
    ],
)
def test_failures_reach_the_parent(function, options, error, message):
    batches = iter(DataLoader(Computed(function), None, num_workers=2, **options))
    with pytest.raises(error, match=message) as caught:
        next(batches)
    caught.value.__traceback__ = None
    del caught, batches


def test_workers_compute_while_the_parent_has_work_pending_on_its_device(engine):
    def long_chain(index):
        x = torch.zeros(())
        for _ in range(1100):
            x = x + 1
        return x + index

    with on_device(engine):
        held = torch.arange(4.0).sum() * torch.arange(3.0)
    assert lists(
        DataLoader(Computed(long_chain if engine != "always" else lambda i: 1100 + i, 2), 2, num_workers=1)
    ) == [[1100, 1101]]
    assert held.tolist() == [0, 6, 12]


def test_spawned_workers_and_an_exit_in_mid_epoch(tmp_path):
    program = """
        import torch
        from torch.utils.data import DataLoader, TensorDataset

        if __name__ == "__main__":
            loader = DataLoader(TensorDataset(torch.arange(50)), 2, num_workers=1, multiprocessing_context="spawn")
            batches = iter(loader)
            print(next(batches), type(next(batches)[0]).__module__.partition(".")[0])
    """
    project = Project(tmp_path)
    done = project.frit(project.write("script.py", program))
    assert (output(done), done.stderr) == ("[tensor([0, 1])] frit\n", "")
