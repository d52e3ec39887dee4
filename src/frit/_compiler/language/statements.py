"""Runs the statements of a jit function, which writes their tile IR. Calls are inlined."""

import ast
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from frit._compiler.language import control
from frit._compiler.language.control import Undefined, Variables
from frit._compiler.language.errors import Place
from frit._compiler.language.expressions import OPERATORS, Evaluator
from frit._compiler.language.function import JitFunction, is_constexpr
from frit._compiler.language.library import debugging, loops
from frit._compiler.language.program import current
from frit._compiler.language.structure import imported, materialised

_DEEPEST_CALL = 32


class _Returned(NamedTuple):
    value: Any


class _Bind(ast.stmt):
    """Starts a turn of a loop that is unrolled."""

    def __init__(self, target: ast.expr, value: Any) -> None:
        self.target, self.value = target, value
        ast.copy_location(self, target)


def _assigned(nodes: Iterable[ast.AST]) -> list[str]:
    names = (name for node in nodes for name in ast.walk(node) if isinstance(name, ast.Name))
    return list(dict.fromkeys(name.id for name in names if isinstance(name.ctx, ast.Store)))


class Frame(Evaluator):
    """One call. A statement that is decided at compile time is replaced, among those pending, by what it stands for."""

    _pending: list[ast.stmt]  # The next is the last.
    _in_loop = False

    def inline(self, function: JitFunction, callers: tuple[Place, ...], /, *args: Any, **kwargs: Any) -> Any:
        if len(callers) > _DEEPEST_CALL:
            raise RecursionError(f"calls are inlined, and these are nested more than {_DEEPEST_CALL} deep")
        try:
            bound = function.signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{function.__name__}(): {error}") from None
        bound.apply_defaults()
        variables = {name: imported(value) for name, value in bound.arguments.items()}
        return Frame(function, variables, self.outside, callers).finish(function.definition.body)

    def finish(self, statements: Sequence[ast.stmt]) -> Any:
        """Runs the statements that end the function, and gives what it returns."""
        self._pending = list(reversed(statements))
        while self._pending:
            node = self._pending.pop()
            try:
                method = getattr(self, f"_run_{type(node).__name__.lower().lstrip('_')}", None)
                if method is None:
                    raise SyntaxError(f"a kernel cannot have a statement of the kind {type(node).__name__}")
                if returned := method(node):
                    return returned.value
            except Exception as error:
                self.blame(node, error)
        return None

    def _fork(self, variables: Variables, in_loop: bool = False) -> "Frame":
        frame = Frame(self.function, dict(variables), self.outside, self.callers)
        frame._in_loop = in_loop or self._in_loop
        return frame

    def _variables_after(self, statements: Sequence[ast.stmt]) -> Variables:
        self.finish(statements)
        return self.variables

    def _run_pass(self, node: ast.Pass) -> None:
        pass

    def _run_expr(self, node: ast.Expr) -> None:
        self.evaluate(node.value)

    def _run_bind(self, node: _Bind) -> None:
        self.bind(node.target, node.value)

    def _run_assign(self, node: ast.Assign) -> None:
        value = materialised(self.evaluate(node.value))
        for target in node.targets:
            self.bind(target, value)

    def _run_annassign(self, node: ast.AnnAssign) -> None:
        if node.value is not None:
            value = self.evaluate(node.value)
            self.bind(node.target, value if is_constexpr(ast.unparse(node.annotation)) else materialised(value))

    def _run_augassign(self, node: ast.AugAssign) -> None:
        value = OPERATORS[type(node.op)](self.evaluate(node.target), self.evaluate(node.value))
        self.bind(node.target, materialised(value))

    def _run_assert(self, node: ast.Assert) -> None:
        condition, message = self.evaluate(node.test), self.evaluate(node.msg)
        current().places = self.places(node)
        debugging.device_assert(condition, message or "")

    def _run_return(self, node: ast.Return) -> _Returned:
        if self._in_loop:
            raise SyntaxError("a kernel cannot `return` from inside a run-time loop")
        return _Returned(materialised(self.evaluate(node.value)))

    def _run_if(self, node: ast.If) -> _Returned | None:
        try:
            condition = control.condition_of(self.evaluate(node.test))
        except TypeError as error:
            self.blame(node.test, error)
        if isinstance(condition, bool):
            self._pending += reversed(node.body if condition else node.orelse)
            return None
        yes, no = self._fork(self.variables), self._fork(self.variables)
        if self._in_loop or not any(isinstance(inner, ast.Return) for inner in ast.walk(node)):
            self.variables = control.branch(
                condition, lambda: yes._variables_after(node.body), lambda: no._variables_after(node.orelse)
            )
            return None
        # The IR has no jump, so the rest of the function goes into each side that does not return.
        rest = self._pending[::-1]
        sides = (lambda: yes.finish(node.body + rest)), (lambda: no.finish(node.orelse + rest))
        return _Returned(control.branch_value(condition, *sides, f"{self.function.__name__}(...)"))

    def _run_for(self, node: ast.For) -> None:
        turns = self.evaluate(node.iter)
        self._pending += reversed(node.orelse)
        if not isinstance(turns, loops.range):
            self._pending += reversed([each for item in turns for each in (_Bind(node.target, item), *node.body)])
            return

        def body(index: Any, variables: Variables) -> Variables:
            return self._fork(variables, in_loop=True)._variables_after([_Bind(node.target, index), *node.body])

        counters = {name: Undefined(f"`{name}` has no value after its loop") for name in _assigned([node.target])}
        bounds = turns.start, turns.end, turns.step
        self.variables = control.loop_for(
            self.variables | counters, _assigned(node.body), bounds, turns.num_stages, body
        )

    def _run_while(self, node: ast.While) -> None:
        self._pending += reversed(node.orelse)
        self.variables = control.loop_while(
            self.variables,
            _assigned(node.body),
            lambda variables: self._fork(variables).evaluate(node.test),
            lambda variables: self._fork(variables, in_loop=True)._variables_after(node.body),
        )
