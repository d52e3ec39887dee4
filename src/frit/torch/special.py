"""Special functions. Most are also at the top of `torch`, some under other names."""

import math as _math
import typing as _typing

from frit._ops import special as _formulas
from frit._ops.elementwise import cast as _cast
from frit._ops.operand import as_class as _as_class
from frit._ops.operand import operand as _operand
from frit._primitives import special as _primitives
from frit.torch import _promotion, _registry
from frit.torch._functions import binary as _binary
from frit.torch._tensor import Tensor as _Tensor

_Any = _typing.Any
_SAME = ("digamma", "erf", "erfc", "erfinv", "exp2", "expm1", "log1p", "log_softmax", "logit", "logsumexp")
_ELSEWHERE = {
    **{name: name for name in (*_SAME, "polygamma", "round", "sinc", "softmax", "xlogy")},
    **{"expit": "sigmoid", "gammaln": "lgamma", "psi": "digamma"},
}
_ROOT_HALF = _math.sqrt(0.5)
_erfcx = _promotion.Pointwise(_primitives.ERFCX, floating=True, kinds="f")


def __getattr__(name: str) -> _Any:
    if name not in _ELSEWHERE:
        raise AttributeError(f"module 'torch.special' has no attribute {name!r} in frit")
    import frit.torch

    return getattr(frit.torch, _ELSEWHERE[name])


def _rounded_once(formula: _typing.Callable[[_Tensor], _Tensor]) -> _Any:
    def definition(input: _Tensor) -> _Tensor:
        element = _promotion.inexact(input._form.dtype)
        return _cast(formula(_cast(input, element.working)), element)

    return _registry._as_function(definition, formula.__name__, out=True, numbers=False)


@_rounded_once
def erfcx(x: _Tensor) -> _Tensor:
    return _erfcx(x)


@_rounded_once
def ndtr(x: _Tensor) -> _Tensor:
    return x.mul(-_ROOT_HALF).erfc() / 2


@_rounded_once
def log_ndtr(x: _Tensor) -> _Tensor:
    return _as_class(_Tensor, _formulas.log_ndtr(_operand(x)))


@_rounded_once
def entr(x: _Tensor) -> _Tensor:
    return x.xlogy(x).neg().masked_fill(x.lt(0), -_math.inf)


def _xlog1py(input: _Any, other: _Any) -> _Tensor:
    return _binary.weighted_logarithm(input, other, "log1p")


xlog1py = _registry._as_function(_xlog1py, "xlog1py", out=True, numbers=True)
