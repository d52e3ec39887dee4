"""Independent launches of one kernel become a single launch."""

import numpy

import frit
import frit.cupy as cp
from frit._records import counts

SIZES = (70_000, 80_004, 66_000, 90_000, 100_000, 72_000)


def test_like_kernels_share_a_launch_and_keep_their_own_arguments(compiled):
    hosts = [numpy.arange(size, dtype="float32") for size in SIZES]
    arrays = list(map(cp.asarray, hosts))
    for turn in range(3):
        arrays = [array * (place + 0.5) + turn for place, array in enumerate(arrays)]
        hosts = [host * (place + 0.5) + turn for place, host in enumerate(hosts)]
        before = counts.launches
        frit.eval(*arrays)
        assert counts.launches - before == 1
    for array, host in zip(arrays, hosts):
        numpy.testing.assert_array_equal(array.get(), host)


def test_a_kernel_waits_for_the_like_one_that_it_reads(compiled):
    hosts = [numpy.arange(size, dtype="int64") % 7 for size in SIZES]
    once = [cp.asarray(host)[::-1].cumsum() for host in hosts]
    twice = [array[::-1].cumsum() for array in once]
    frit.eval(*twice)
    for array, host in zip(twice, hosts):
        numpy.testing.assert_array_equal(array.get(), host[::-1].cumsum()[::-1].cumsum())


def test_an_input_that_members_share_is_not_overwritten(compiled):
    host = numpy.arange(400_000, dtype="float32")
    shared, others = cp.asarray(host), [cp.asarray(host[: 300_000 + 4 * place]) for place in range(5)]
    sums = [shared[: len(other)] + other for other in others]
    del shared, others
    frit.eval(*sums)
    for total in sums:
        numpy.testing.assert_array_equal(total.get(), 2 * host[: len(total)])
