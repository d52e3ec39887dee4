"""The named tuples that some functions return."""

import operator as _operator
import typing as _typing


class _Results(tuple[_typing.Any, ...]):
    """Made from one sequence, as in PyTorch."""

    __slots__ = ()
    __match_args__: _typing.ClassVar[tuple[str, ...]]

    def __repr__(self) -> str:
        fields = ",\n".join(f"{name}={each!r}" for name, each in zip(self.__match_args__, self))
        return f"torch.return_types.{type(self).__name__}(\n{fields})"


def _named(name: str, *fields: str) -> _typing.Any:
    getters = {field: property(_operator.itemgetter(place)) for place, field in enumerate(fields)}
    return type(name, (_Results,), {"__slots__": (), "__module__": __name__, "__match_args__": fields, **getters})


aminmax = _named("aminmax", "min", "max")
max, min, cummax, cummin, sort, topk, kthvalue, median, nanmedian, mode = (
    _named(name, "values", "indices")
    for name in ("max", "min", "cummax", "cummin", "sort", "topk", "kthvalue", "median", "nanmedian", "mode")
)
