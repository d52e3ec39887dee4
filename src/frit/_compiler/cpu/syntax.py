"""The pieces of C that every loop of this emitter uses."""

from frit import _dtypes as dtypes
from frit._compiler import c_syntax, ir

SIMD = "#pragma omp simd"


def counted(counter: str, start: object, stop: object, type: ir.Type = dtypes.int64) -> str:
    return f"for ({c_syntax.value_type(type)} {counter} = {start}; {counter} < {stop}; {counter}++)"
