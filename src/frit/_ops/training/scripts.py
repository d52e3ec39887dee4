"""Work on whole lists of parameters, as sweeps where it can be, and else as ordinary nodes."""

from collections.abc import Sequence
from typing import Any
from weakref import ref

from frit._graph.value import Value, fresh
from frit._ops.training.optimizers import working_norm
from frit._ops.training.rewriting import Columns, Formula, apply_each, condition, rewrite_at_once, rewrite_each
from frit._ops.training.sweeps import is_worth_sweeping, plain_nodes, sweep
from frit._runtime.device import lock


class Script:
    """Collects the calls of one update. A column is known by its identity, and one that `apply` gives stays empty."""

    def __init__(self) -> None:
        self._calls: list[tuple[Formula, Columns, Sequence[Any], list[Any] | None]] = []

    def rewrite(self, formula: Formula, columns: Columns, *shared: Any) -> None:
        self._calls.append((formula, columns, shared, None))

    def apply(self, formula: Formula, columns: Columns, *shared: Any) -> list[Any]:
        results: list[Any] = []
        self._calls.append((formula, columns, shared, results))
        return results

    def record(self) -> None:
        """Makes the calls so far in the ordinary way, which fills their columns."""
        calls, self._calls = self._calls, []
        for formula, columns, shared, results in calls:
            if results is None:
                rewrite_each(formula, columns, *shared)
            else:
                results += apply_each(formula, columns, *shared)

    def _swept(self) -> bool:
        calls, skip = self._calls, condition.skip
        targets = {id(columns[0]): columns[0] for _, columns, _, results in calls if results is None}
        made = [id(results) for *_, results in calls if results is not None]
        given = targets | {id(each): each for _, columns, *_ in calls for each in columns if id(each) not in made}
        places = {each: place for place, each in enumerate([*given, *made])}
        outline = tuple(
            (formula, tuple(places[id(each)] for each in columns), len(shared), results is None)
            for formula, columns, shared, results in calls
        )

        def work(columns: list[list[Any]], arguments: list[Any]) -> Any:
            flag = None if skip is None else arguments.pop()
            for formula, read, count, is_rewrite in outline:
                used, shared, arguments = [columns[place] for place in read], arguments[:count], arguments[count:]
                if not is_rewrite:
                    columns.append(apply_each(formula, used, *shared))
                elif not rewrite_at_once(formula, used, shared, flag):
                    return False
            del columns[len(given) :]
            return None

        arguments = [each for _, _, shared, _ in calls for each in shared] + ([] if skip is None else [skip])
        with lock:
            return bool(sweep(outline, work, list(given.values()), len(targets), arguments))

    def run(self) -> bool:
        """True if the work has been started, and False if it is only recorded."""
        if self._calls and is_worth_sweeping(self._calls[0][1][0]) and self._swept():
            self._calls = []
            return True
        self.record()
        return False


class _LastNorm:
    """An overflow check and the clipping after it want the norm of the same nodes. Pending ones cannot change."""

    parts: list[Any] = []
    forms: list[Any] = []
    norm: Any = None


def norm_of_all(parts: Sequence[Value]) -> Any:
    """`working_norm`, off the tape."""
    if not is_worth_sweeping(parts):
        return working_norm(*parts)
    with lock:
        nodes, forms = plain_nodes(parts), [each._form for each in parts]
        is_pending = all(nodes) and not any([node.buffer for node in nodes])  # noqa: C419
        references = list(map(ref, nodes)) if is_pending else []
        if references and references == _LastNorm.parts and forms == _LastNorm.forms:
            return fresh(parts[0]._cls, *_LastNorm.norm)
        del nodes
        norm = sweep(working_norm, lambda columns, _: working_norm(*columns[0]), [parts], 0, ())
        if norm is None:
            return working_norm(*parts)
        _LastNorm.parts, _LastNorm.forms, _LastNorm.norm = references, forms, (norm._form, norm._node)
        return norm
