"""Evaluates the expressions of one call of a jit function. Constants are Python's own values, and fold as Python's."""

import ast
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from types import FunctionType
from typing import Any, NoReturn

from frit._compiler.language import types
from frit._compiler.language.control import Undefined, Variables, branch_value, condition_of
from frit._compiler.language.errors import CompilationError, Place
from frit._compiler.language.function import JitFunction
from frit._compiler.language.library.methods import member
from frit._compiler.language.library.python import BUILTINS
from frit._compiler.language.program import current
from frit._compiler.language.scope import Outside, is_frits
from frit._compiler.language.structure import imported, is_static
from frit._compiler.language.tensor import tensor

OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.MatMult: operator.matmul,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
    ast.Not: lambda x: ~x.converted(types.int1) if isinstance(x, tensor) and not x.is_constant else not x,
}
_CONVERSIONS: dict[int, Callable[[Any], Any]] = {-1: lambda x: x, ord("s"): str, ord("r"): repr, ord("a"): ascii}


def _logical(values: Iterator[Any], is_and: bool) -> Any:
    """Constants cut the evaluation short as in Python. Tensors do not, and combine element by element."""
    tensors = []
    for value in values:
        if isinstance(value, tensor) and not value.is_constant:
            tensors.append(value)
        elif bool(value) != is_and:
            return value
    if not tensors:
        return value
    return reduce(operator.and_ if is_and else operator.or_, (x.converted(types.int1) for x in tensors))


class Evaluator(ABC):
    def __init__(self, function: JitFunction, variables: Variables, outside: Outside, callers: tuple[Place, ...]):
        self.function, self.variables, self.outside, self.callers = function, variables, outside, callers

    @abstractmethod
    def inline(self, function: JitFunction, callers: tuple[Place, ...], /, *args: Any, **kwargs: Any) -> Any:
        """Writes the body of another jit function, and gives what it returns."""

    def places(self, node: ast.expr | ast.stmt) -> tuple[Place, ...]:
        code = self.function.fn.__code__
        return (*self.callers, Place(code.co_filename, node.lineno, node.col_offset, code.co_name))

    def blame(self, node: ast.expr | ast.stmt, error: Exception) -> NoReturn:
        if isinstance(error, CompilationError):
            raise error
        raise CompilationError(str(error) or type(error).__name__, self.places(node)) from error

    def evaluate(self, node: ast.expr | None) -> Any:
        if node is None:
            return None
        try:
            method = getattr(self, f"_{type(node).__name__.lower()}", None)
            if method is None:
                raise SyntaxError(f"a kernel cannot have an expression of the kind {type(node).__name__}")
            return method(node)
        except Exception as error:
            self.blame(node, error)

    def bind(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            self.variables[target.id] = value
        elif isinstance(target, ast.Tuple | ast.List):
            values = tuple(value)
            if len(values) != len(target.elts):
                raise ValueError(f"expected {len(target.elts)} values to unpack, got {len(values)}")
            for inner, item in zip(target.elts, values):
                self.bind(inner, item)
        else:
            raise SyntaxError("a kernel can only assign to names and to tuples of names; write memory with tl.store")

    def _constant(self, node: ast.Constant) -> Any:
        return node.value

    def _name(self, node: ast.Name) -> Any:
        if node.id not in self.variables:
            return imported(self.outside.lookup(self.function.fn, node.id))
        value = self.variables[node.id]
        if isinstance(value, Undefined):
            raise NameError(value.reason)
        return value

    def _attribute(self, node: ast.Attribute) -> Any:
        owner = self.evaluate(node.value)
        try:
            return imported(self.outside.attribute(owner, node.attr))
        except AttributeError:
            if (found := member(owner, node.attr)) is NotImplemented:
                raise
            return found

    def _items(self, nodes: Sequence[ast.expr]) -> tuple[Any, ...]:
        items: list[Any] = []
        for node in nodes:
            items += self.evaluate(node.value) if isinstance(node, ast.Starred) else [self.evaluate(node)]
        return tuple(items)

    def _tuple(self, node: ast.Tuple | ast.List) -> tuple[Any, ...]:
        return self._items(node.elts)

    _list = _tuple

    def _comprehended(self, element: ast.expr, clauses: Sequence[ast.comprehension]) -> Iterator[Any]:
        if not clauses:
            yield self.evaluate(element)
            return
        for item in self.evaluate(clauses[0].iter):
            self.bind(clauses[0].target, item)
            if all(self.evaluate(test) for test in clauses[0].ifs):
                yield from self._comprehended(element, clauses[1:])

    def _listcomp(self, node: ast.ListComp | ast.GeneratorExp) -> tuple[Any, ...]:
        outer, self.variables = self.variables, dict(self.variables)
        items = tuple(self._comprehended(node.elt, node.generators))
        self.variables = outer
        return items

    _generatorexp = _listcomp

    def _subscript(self, node: ast.Subscript) -> Any:
        return imported(self.evaluate(node.value)[self.evaluate(node.slice)])

    def _slice(self, node: ast.Slice) -> slice:
        return slice(*map(self.evaluate, (node.lower, node.upper, node.step)))

    def _joinedstr(self, node: ast.JoinedStr) -> str:
        return "".join(map(self.evaluate, node.values))

    def _formattedvalue(self, node: ast.FormattedValue) -> str:
        return format(_CONVERSIONS[node.conversion](self.evaluate(node.value)), self.evaluate(node.format_spec) or "")

    def _unaryop(self, node: ast.UnaryOp) -> Any:
        return OPERATORS[type(node.op)](self.evaluate(node.operand))

    def _binop(self, node: ast.BinOp) -> Any:
        return OPERATORS[type(node.op)](self.evaluate(node.left), self.evaluate(node.right))

    def _comparisons(self, node: ast.Compare) -> Iterator[Any]:
        left = self.evaluate(node.left)
        for op, operand in zip(node.ops, node.comparators):
            right = self.evaluate(operand)
            if isinstance(op, ast.Eq | ast.NotEq) and (left is None or right is None):
                op = ast.Is() if isinstance(op, ast.Eq) else ast.IsNot()
            yield OPERATORS[type(op)](left, right)
            left = right

    def _compare(self, node: ast.Compare) -> Any:
        return _logical(self._comparisons(node), is_and=True)

    def _boolop(self, node: ast.BoolOp) -> Any:
        return _logical(map(self.evaluate, node.values), isinstance(node.op, ast.And))

    def _ifexp(self, node: ast.IfExp) -> Any:
        condition = condition_of(self.evaluate(node.test))
        if isinstance(condition, bool):
            return self.evaluate(node.body if condition else node.orelse)
        sides = partial(self.evaluate, node.body), partial(self.evaluate, node.orelse)
        return branch_value(condition, *sides, ast.unparse(node))

    def _call(self, node: ast.Call) -> Any:
        callee, args = self.evaluate(node.func), self._items(node.args)
        kwargs: dict[str, Any] = {}
        for keyword in node.keywords:
            value = self.evaluate(keyword.value)
            kwargs.update(value if keyword.arg is None else {keyword.arg: value})
        places = current().places = self.places(node)
        if isinstance(callee, JitFunction):
            return self.inline(callee, places, *args, **kwargs)
        callee = BUILTINS.get(callee, callee)
        function = callee.func if isinstance(callee, partial) else callee
        if is_frits(function) and not isinstance(function, type):
            # The library calls the user's combining functions as it would any other.
            def usable(value: Any) -> Any:
                return partial(self.inline, value, places) if isinstance(value, JitFunction) else value

            args, kwargs = tuple(map(usable, args)), {name: usable(value) for name, value in kwargs.items()}
        elif isinstance(function, FunctionType):
            if not is_static((args, *kwargs.values())):
                raise TypeError(f"{function.__name__} is given tensors, so it must be decorated with @triton.jit")
            self.outside.note_constants_of(function)
        return imported(callee(*args, **kwargs))
