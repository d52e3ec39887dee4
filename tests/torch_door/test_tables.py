"""Holds frit.torch to the real PyTorch on every row of every file in `tables/`. `oracle.py` describes a row."""

import importlib
import os
import zlib
from pathlib import Path

import pytest
from engines import COMPILED, QUICK, using
from torch_door.oracle import check

SAMPLE_SIZE = 60
EVERY_ROW = os.environ.get("FRIT_TEST_EVERY_ROW") == "1"
TOPICS = sorted(path.stem for path in (Path(__file__).parent / "tables").glob("*.py"))


def load(topic):
    return importlib.import_module(f"torch_door.tables.{topic}").ROWS


def every_row():
    for topic in TOPICS:
        try:
            found = [pytest.param(row, id=f"{topic}.py {row.name}") for row in load(topic)]
        except Exception:
            continue  # test_table_loads reports it.
        yield from found


def lot(param):
    """A row's place in the draw depends on itself alone, so a new row hardly changes the sample."""
    return zlib.crc32(param.id.encode())


ROWS = list(every_row())
SAMPLE = sorted((param for param in ROWS if not param.values[0].raises), key=lot)[:SAMPLE_SIZE]


@pytest.mark.parametrize("topic", TOPICS, ids="{}.py".format)
def test_table_loads(topic):
    assert [row.name for row in load(topic)]


@pytest.mark.parametrize("row", ROWS)
def test_row(quick, row):
    check(row, quick)


@pytest.mark.parametrize("engine", [engine for engine in COMPILED if engine not in QUICK])
@pytest.mark.parametrize("row", ROWS if EVERY_ROW else SAMPLE)
def test_compiled(engine, row):
    drawn = row.dtypes[zlib.crc32(row.name.encode()) % len(row.dtypes)]
    with using(engine):
        check(row, engine, None if EVERY_ROW else [drawn])
