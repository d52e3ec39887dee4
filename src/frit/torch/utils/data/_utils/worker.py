"""What runs in a loader's worker process."""

import random
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from weakref import ref

import numpy

from frit import torch
from frit._graph.pending import alive, recorded
from frit.torch.utils.data._utils.fetch import Fetcher, Source

BATCH, END, ERROR = range(3)  # the kinds of reply


@dataclass(frozen=True)
class WorkerInfo:
    id: int
    num_workers: int
    seed: int
    dataset: Any


_info: WorkerInfo | None = None


def get_worker_info() -> WorkerInfo | None:
    """None in the main process."""
    return _info


def _settle_in(info: WorkerInfo) -> None:
    global _info
    _info = info
    # A fork inherits the parent's pending work for the GPU, which a cut of the graph here would try to do.
    recorded[:] = [ref(node) for node in alive() if node.op.result.device.is_host]
    random.seed(info.seed)
    torch.manual_seed(info.seed)
    numpy.random.seed(numpy.random.SeedSequence(info.seed).generate_state(4))
    torch.set_num_threads(1)


def _failure(error: Exception, worker: int) -> tuple[type, str]:
    """Exceptions often cannot be pickled, and tracebacks never, so only the class and a text travel."""
    import pickle
    import traceback

    text = f"DataLoader worker {worker} failed:\n{''.join(traceback.format_exception(error))}"
    try:
        pickle.dumps(type(error))
    except (pickle.PicklingError, AttributeError):
        return RuntimeError, text
    return type(error), text


def serve(channel: Any, source: Source, info: WorkerInfo, prepare: Callable[[int], None] | None) -> None:
    """Answers each `(epoch, key)` with one reply, until it gets None or the parent is gone."""
    from multiprocessing import connection, parent_process

    from frit.torch.utils.data._utils import parcels

    _settle_in(info)
    parent: Any = parent_process()
    fetcher, current = None, None
    with suppress(KeyboardInterrupt, EOFError, ConnectionError):  # Reporting an interrupt is the parent's job.
        while parent.sentinel not in connection.wait([channel, parent.sentinel]) and (task := channel.recv()):
            epoch, key = task
            try:
                if prepare is not None:
                    prepare(info.id)
                    prepare = None
                if fetcher is None or epoch != current:
                    fetcher, current = Fetcher(source), epoch
                parcel = parcels.pack((BATCH, fetcher.fetch(key)))
            except Exception as error:
                has_ended = source.is_stream and isinstance(error, StopIteration)
                parcel = parcels.pack((END, None) if has_ended else (ERROR, _failure(error, info.id)))
            parcels.send(channel, parcel)
