"""Works out, from `init_method` and the environment, which rank this is and where the others are."""

import json
import os
import socket
import time
from contextlib import suppress
from urllib.parse import parse_qs, unquote, urlparse

from frit._runtime.collectives import mpi_world
from frit._runtime.collectives.environment import DEFAULT_PORT, HOSTED, is_mpi_world, launched_place
from frit._runtime.collectives.job import Job, host_store
from frit._runtime.collectives.store import LOOPBACK, Client


def _integer(name: str, text: str) -> int:
    if not text.strip().isdecimal():
        raise ValueError(f"init_process_group: expected a whole number for {name}, got {text!r}")
    return int(text)


def own_place(init_method: str, rank: int, size: int) -> tuple[int, int]:
    """An argument of -1 comes from the method's query, else the environment, else the launcher.

    A process that is told nothing at all is a world of one.
    """
    query, launched = parse_qs(urlparse(init_method).query), launched_place()
    is_told = query or launched or "RANK" in os.environ or "WORLD_SIZE" in os.environ
    if rank == size == -1 and not is_told:
        return 0, 1
    found = []
    for position, (name, given) in enumerate((("rank", rank), ("world_size", size))):
        if not isinstance(given, int):
            raise TypeError(f"init_process_group: expected an integer for {name}, got {given!r}")
        text = query.get(name, [os.environ.get(name.upper())])[0]
        if given == -1 and text:
            given = _integer(name.upper(), text)
        elif given == -1 and launched:
            given = launched[position]
        elif given == -1:
            raise ValueError(
                f"init_process_group: environment variable {name.upper()} expected, but not set. "
                f"Start the program with `frit run --nproc N`, or pass {name}"
            )
        found.append(given)
    rank, size = found
    if not 0 <= rank < size:
        raise ValueError(f"init_process_group: expected 0 <= rank < world_size, got {rank} and {size}")
    return rank, size


def _through_mpi() -> tuple[str, int]:
    """Under `mpiexec`, CPU ranks need no address, and two jobs on one machine never want the same port."""
    world, place = mpi_world.launched_world(), launched_place()
    host = LOOPBACK if place and place.local_size == place.size else socket.gethostname()
    message = bytearray(f"{host} {host_store(host, 0)}".encode().ljust(300) if world.rank == 0 else 300)
    world.Bcast(message)
    host, port = message.decode().split()
    return host, int(port)


def _through_file(path: str, rank: int, seconds: float) -> tuple[str, int]:
    """Rank 0 writes its address there, with a word by which an earlier run's file is known to be stale."""
    if rank == 0:
        host, word = os.environ.get("MASTER_ADDR") or LOOPBACK, os.urandom(8).hex()
        port = host_store(host, 0)
        client = Client(host, port, seconds)
        client.set(word, b"")
        client.close()
        with open(path, "w") as file:
            json.dump({"frit rendezvous": 1, "host": host, "port": port, "word": word}, file)
        return host, port
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError, ValueError, LookupError, TypeError), open(path) as file:
            note = json.loads(file.read(1000))
            client = Client(note["host"], note["port"], 0)
            is_fresh = client.get(note["word"], 0) is not None and client.add(f"{note['word']} {rank}", 1) == 1
            client.close()
            if is_fresh:
                return note["host"], note["port"]
        time.sleep(0.05)
    raise TimeoutError(
        f"found no address of a running rank 0 in {path} within {seconds:g} s (MASTER_ADDR names its host)"
    )


def meet(init_method: str, rank: int, size: int, seconds: float, wants_mpi: bool) -> Job | None:
    """None for a world of one."""
    url = urlparse(init_method)
    if url.scheme not in ("env", "tcp", "file"):
        raise ValueError(f"init_process_group: expected env://, tcp://HOST:PORT or file://PATH, got {init_method!r}")
    if url.scheme == "tcp" and not (url.hostname and url.port):
        raise ValueError(f"init_process_group: expected tcp://HOST:PORT, got {init_method!r}")
    if size == 1:
        return None
    if wants_mpi and is_mpi_world(size) and mpi_world.obstacle(size) is None:
        host, port = _through_mpi()
    elif url.scheme == "file":
        host, port = _through_file(unquote(url.netloc + url.path), rank, seconds)
    else:
        host = url.hostname or os.environ.get("MASTER_ADDR") or LOOPBACK
        port = url.port or _integer("MASTER_PORT", os.environ.get("MASTER_PORT") or str(DEFAULT_PORT))
        if not 0 < port < 1 << 16:
            raise ValueError(f"init_process_group: expected a port from 1 to 65535, got {port}")
        place = launched_place()
        if place and place.local_size < place.size == size and not (url.hostname or os.environ.get("MASTER_ADDR")):
            raise ValueError("init_process_group: the ranks are on several machines, so set MASTER_ADDR to rank 0's")
        advertised, _, kept = os.environ.get(HOSTED, "").partition(" ")
        if advertised == str(port):
            port = int(kept)
        elif rank == 0:
            host_store(host, port)
    return Job(host, port, rank, size, seconds)
