"""The pieces of C that every loop of this emitter uses."""

from frit import _dtypes as dtypes
from frit._compiler import c_syntax, ir

SIMD = "#pragma omp simd"
# Keeps gcc from splitting the loop that it is in, or merging two of its turns, whose loads it would then gather.
KEEP_TURNS = '__asm__ volatile("");'


def counted(counter: str, start: object, stop: object, type: ir.Type = dtypes.int64) -> str:
    return f"for ({c_syntax.value_type(type)} {counter} = {start}; {counter} < {stop}; {counter}++)"
