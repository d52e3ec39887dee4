"""Shared memory and tickets, which frit's own GPU kernels have beyond Triton's language."""

import numpy
import pytest
from engines import GPU, using

import frit.cupy as cp
import frit.triton as triton
import frit.triton.language as tl
from frit._compiler.language.library.cooperation import shared, tickets


@triton.jit
def ranks_reversed(source, target, SIZE: tl.constexpr):
    places, counters, staged = tl.arange(0, SIZE), shared(32, tl.int32), shared(SIZE, tl.int32)
    labels = tl.load(source + tl.program_id(0) * SIZE + places)
    tl.store(counters + tl.arange(0, 32), 0)
    tl.debug_barrier()
    tl.store(staged + places, tickets(counters + places // (SIZE // 4) * 8 + labels, labels, 3))
    tl.debug_barrier()
    # The sum uses shared memory too, and must leave the arrays alone.
    total = tl.sum(labels)
    tl.store(target + tl.program_id(0) * SIZE + places, total + tl.load(staged + SIZE - 1 - places))


def test_each_warp_serves_its_share_in_order():
    labels = numpy.random.default_rng(0).integers(0, 8, (2, 4, 128), "int32")
    earlier = numpy.tril(labels[..., None] == labels[..., None, :], -1).sum(-1).reshape(2, 512)
    with using(GPU):
        found = cp.empty((2, 512), "int32")
        ranks_reversed[(2,)](cp.asarray(labels), found, 512, num_warps=4)
        numpy.testing.assert_array_equal(found.get(), earlier[:, ::-1] + labels.sum((1, 2))[:, None])


def test_tickets_need_an_element_for_each_thread():
    with using(GPU), pytest.raises(triton.CompilationError, match="for each thread"):
        ranks_reversed[(1,)](cp.zeros(64, "int32"), cp.zeros(64, "int32"), 64, num_warps=4)
