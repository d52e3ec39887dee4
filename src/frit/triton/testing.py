"""`triton.testing`."""

from frit.triton._bench import do_bench, do_bench_cudagraph
from frit.triton._comparing import assert_close
from frit.triton._lacking import lacking as _lacking
from frit.triton._perf_report import Benchmark, Mark, perf_report

__all__ = ["Benchmark", "Mark", "assert_close", "do_bench", "do_bench_cudagraph", "perf_report"]
__getattr__ = _lacking(__name__)
