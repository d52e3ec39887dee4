"""The hot path: from a call such as `a + b` to its pending node, in one dictionary lookup.

The fast functions repeat the little of `_graph.record` that fresh operands need, since a call costs as much as they do.
"""

from collections.abc import Callable
from functools import partial
from typing import Any
from weakref import ref

from frit._graph.budget import budget
from frit._graph.pending import recorded
from frit._graph.value import Value
from frit._memo import Memo
from frit._ops.elementwise import Rule
from frit._primitives.form import Form
from frit._primitives.node import Node, Operation

_SMALL = 127  # Integers from 0 to this fit every dtype, and need no check.


class Dispatcher:
    """Remembers the rules of one elementwise function of one door, by its operands' forms and types.

    `resolve(*operands)` gives the Rule for arrays of class `cls` and numbers, and must depend only on their forms and
    types. When it gives None, `otherwise(*operands)` is the result, and nothing is remembered.
    """

    def __init__(self, cls: type[Value], resolve: Callable[..., Rule | None], otherwise: Callable[..., Any]) -> None:
        self.cls, self.resolve, self.otherwise = cls, resolve, otherwise
        self.rules: Memo[tuple[Any, ...], Rule] = Memo(1024)
        self._direct: Memo[Any, tuple[Operation, Form]] = Memo(1024)  # those that the fast functions may use

    def forget(self) -> None:
        self.rules.clear()
        self._direct.clear()

    def call(self, *operands: Any) -> Any:
        cls = self.cls
        key = tuple([operand._form if type(operand) is cls else type(operand) for operand in operands])
        rule = self.rules.get(key)
        if rule is None:
            rule = self.resolve(*operands)
            if rule is None:
                return self.otherwise(*operands)
            self.rules.keep(key, rule)
            plain = all(key[position] is int or key[position] is convert for position, convert in rule.scalars)
            if plain and rule.form.size:
                self._direct.keep(key if len(key) > 1 else key[0], (rule.op, rule.form))
        return rule.apply(cls, operands)

    def unary(self) -> Callable[[Any], Any]:
        cls, find, general = self.cls, self._direct.get, self.call
        new_value = partial(object.__new__, cls)

        def call(a: Any) -> Any:
            if type(a) is not cls or (source := a._node) is None or (rule := find(a._form)) is None:
                return general(a)
            node, value = Node(), new_value()
            node.op, value._form = rule
            node.inputs = (source,)
            node.offsets = node.buffer = None
            node.visits = 0
            value._node = node
            recorded.append(ref(node))
            if len(recorded) > budget.limit:
                del node, source
                budget.check(rule[0])
            return value

        return call

    def binary(self) -> Callable[[Any, Any], Any]:
        cls, find, general = self.cls, self._direct.get, self.call
        new_value = partial(object.__new__, cls)

        def call(a: Any, b: Any) -> Any:
            x, y = a, b
            left: Any = type(a)
            right: Any = type(b)
            if left is cls:
                x, left = a._node, a._form
            elif left is int and not 0 <= a <= _SMALL:
                x = None
            if right is cls:
                y, right = b._node, b._form
            elif right is int and not 0 <= b <= _SMALL:
                y = None
            rule = find((left, right))
            if rule is None or x is None or y is None:
                del x, y
                return general(a, b)
            node, value = Node(), new_value()
            node.op, value._form = rule
            node.inputs = (x, y)
            node.offsets = node.buffer = None
            node.visits = 0
            value._node = node
            recorded.append(ref(node))
            if len(recorded) > budget.limit:
                del node, x, y
                budget.check(rule[0])
            return value

        return call
