'''Runs a row of code on PyTorch and on frit, and holds frit to what PyTorch does.

A file in `tables/` lists its rows in `ROWS`:

    ROWS = [
        *rows("""
            torch.exp(a), a.exp()
            x = t(2, 5); x[0].add_(1); x
        """, dtypes=FLOATS, second=True),
        *rows("module(nn.Linear(4, 3), t(2, 4))"),
        *rows("a + t(5)", raises=True),
        *rows(lambda F, t: F.relu(t(3))),
    ]

A row is one line, with any lines indented under it, and its result is its last expression. Or it is a function, whose
parameters are filled by name. It sees `torch`, `nn`, `F`, `np`, `math`, `dtype`, `device`, the makers in `inputs.py`,
and ready inputs with the names and shapes in `SHAPES`. The fields of `Row` are the options of `rows`.

It runs twice. First no input needs a gradient. Then every float input is a copy of a leaf that does, so it may still be
changed in place, and the gradients of all results are taken. Compared are: nested results and the inputs afterwards
(type, dtype, shape, contiguity, requires_grad, values), gradients, and the type of an exception.
To run one table: `pytest tests/torch_door/test_tables.py -k topic.py`.
'''

import ast
import importlib
import inspect
import math
import re
import textwrap
import warnings
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

import numpy
from torch_door.comparing import assert_same, observe, tensors_in
from torch_door.inputs import Inputs

HALVES = ("float16", "bfloat16")
WIDE = ("float32", "float64")
FLOATS = (*WIDE, *HALVES)
INTS = ("int64", "int32", "int16", "int8", "uint8")
COMPLEX = ("complex64", "complex128")
NUMBERS = (*FLOATS, *INTS)
ALL = (*NUMBERS, "bool")
KINDS = ("float32", "bfloat16", "int64", "uint8", "bool")  # One of each, for operations that only move data.
SHAPES = {"a": (3, 4), "b": (3, 4), "c": (2, 3, 4), "v": (4,), "w": (4,), "q": (4, 4), "z": (), "e": (0, 3)}


@dataclass(frozen=True)
class Row:
    code: str | Callable
    dtypes: tuple[str, ...] = ("float32",)  # The row runs once for each, which is what the makers then make.
    grad: bool = True  # False leaves out the second run.
    second: bool = False  # Also differentiates the gradients, in float32 and float64.
    raises: bool | str | type = False  # True; "some", for some dtypes only; or the class, if it looks like a typo's.
    exact: bool = False  # Results, though not gradients, must be equal to the bit.
    precision: str | None = None  # A narrower dtype that the row works in, as under autocast: its tolerance applies.
    layout: bool = True  # False leaves contiguity uncompared.
    cpu: bool = False  # Stays on the CPU under every engine: for NumPy exchange, printing and the like.

    @property
    def name(self):
        if isinstance(self.code, str):
            return " ".join(self.code.split())[:100]
        return f"{self.code.__name__}:{self.code.__code__.co_firstlineno}"

    @property
    def source(self):
        return self.code if isinstance(self.code, str) else inspect.getsource(self.code)


def rows(*codes, **options):
    """Each argument is a function, or a text of rows in which lines that start with # are comments."""
    found = []
    for code in codes:
        if isinstance(code, str):
            parts = re.split(r"\n(?=\S)(?!else\b|elif\b|except\b|finally\b)", textwrap.dedent(code).strip())
            found += [part.strip() for part in parts if not part.startswith("#")]
        else:
            found.append(code)
    return [Row(code, **options) for code in found]


@cache
def _compiled(text):
    try:
        tree = ast.parse(text)
    except IndentationError:  # The indented lines only continue the row.
        first, rest = text.split("\n", 1)
        tree = ast.parse(f"{first}\n{textwrap.dedent(rest)}")
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    last = tree.body.pop().value if isinstance(tree.body[-1], ast.Expr) else ast.Constant(None)
    result = ast.fix_missing_locations(ast.Expression(last))
    return compile(tree, "<row>", "exec"), compile(result, "<row>", "eval"), names


def evaluate_row(code, inputs):
    torch = inputs.torch
    known = {"torch": torch, "np": numpy, "math": math, "dtype": getattr(torch, inputs.dtype), "device": inputs.device}
    known.update({name: getattr(inputs, name) for name in Inputs.MAKERS})
    names = _compiled(code)[2] if isinstance(code, str) else inspect.signature(code).parameters
    for name, module in ("nn", "nn"), ("F", "nn.functional"):
        if name in names:
            known[name] = importlib.import_module(f"{torch.__name__}.{module}")
    known.update({name: inputs.t(*shape) for name, shape in SHAPES.items() if name in names})
    if not isinstance(code, str):
        return code(**{name: known[name] for name in names})
    exec(_compiled(code)[0], known)
    return eval(_compiled(code)[1], known)


def _gradients(inputs, results, create_graph):
    results = [result for result in tensors_in(inputs.torch, results) if result.requires_grad]
    leaves = [leaf for leaf in inputs.leaves if leaf.requires_grad]
    if not results or not leaves:
        return [None] * len(leaves)
    upstream = [inputs.upstream(result) for result in results]
    return list(inputs.torch.autograd.grad(results, leaves, upstream, create_graph=create_graph, allow_unused=True))


def _run(row, inputs):
    torch = inputs.torch
    torch.manual_seed(0)
    result = evaluate_row(row.code, inputs)
    gradients = {}
    if inputs.differentiable:
        second = row.second and inputs.dtype not in HALVES
        gradients["gradient"] = first = _gradients(inputs, result, second)
        if second:
            # Whether or not a constant gradient is on the tape, both libraries must draw the same numbers for it.
            tracked = [x if x is None or x.requires_grad else x.detach().requires_grad_() for x in first]
            again = zip(_gradients(inputs, tracked, False), (leaf for leaf in inputs.leaves if leaf.requires_grad))
            # A formula may drop a term that is zero, so here no gradient and a zero one are the same.
            gradients["second gradient"] = [torch.zeros_like(leaf) if found is None else found for found, leaf in again]
    seen = observe(torch, {"result": result, "input": inputs.made}, layout=row.layout, tracking=True)
    return seen, observe(torch, gradients, layout=False, tracking=False)


@contextmanager
def on_device(engine):
    """Makes "cuda" frit's default device when the engine is a GPU or its simulator. Gives the default's name."""
    import frit.torch

    if engine in ("auto", "always", "never"):
        yield "cpu"
        return
    frit.torch.set_default_device("cuda")
    try:
        yield "cuda"
    finally:
        frit.torch.set_default_device("cpu")


def _builtin_class(error):
    return next(cls for cls in type(error).__mro__ if cls.__module__ == "builtins")


def _check_run(row, dtype, differentiable, device):
    """Whether PyTorch raised."""
    import torch

    import frit.torch

    states = []
    ours = Inputs(frit.torch, device, dtype, differentiable, states)
    try:
        expected = _run(row, Inputs(torch, "cpu", dtype, differentiable, states))
    except Exception as error:
        typo = isinstance(error, NameError | AttributeError | SyntaxError) and type(error) is not row.raises
        if typo or not row.raises:
            raise AssertionError(f"the row raises in PyTorch, and does not say so: {error!r}") from error
        # Releases of PyTorch disagree on which of the two a missing kernel is.
        allowed = {NotImplementedError: (NotImplementedError, RuntimeError)}.get(type(error), (_builtin_class(error),))
        try:
            _run(row, ours)
            frit.synchronize()
        except Exception as our_error:
            if _builtin_class(our_error) not in allowed:
                raise AssertionError(f"PyTorch raises {error!r}; frit raises {our_error!r}") from our_error
            return True
        raise AssertionError(f"PyTorch raises {error!r}; frit does not") from None
    actual = _run(row, ours)
    assert_same(actual[0], expected[0], (dtype, row.precision), row.exact)
    assert_same(actual[1], expected[1], (dtype, row.precision))
    return False


def check(row, engine="never", dtypes=None):
    """The caller has chosen the engine, with `engines.using` or a fixture."""
    raised = []
    with on_device("never" if row.cpu else engine) as device, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for dtype in dtypes or row.dtypes:
            runs = [False, True] if row.grad and dtype in FLOATS + COMPLEX else [False]
            try:
                # Where kernels are compiled, the last run is enough: it compares the values too.
                for differentiable in runs if engine == "never" else runs[-1:]:
                    outcome = _check_run(row, dtype, differentiable, device)
            except Exception as error:
                error.add_note(f"in {dtype}, {'with' if differentiable else 'without'} gradients: {row.source}")
                raise
            raised.append(outcome)
    if row.raises == "some":
        assert dtypes or (any(raised) and not all(raised)), "PyTorch should raise for some dtypes, and not for all"
    elif row.raises:
        assert all(raised), "the row says that it raises, but in PyTorch it does not"
