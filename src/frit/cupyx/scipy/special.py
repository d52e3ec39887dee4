"""Special functions of real numbers. A name that frit lacks is simply absent, which SciPy's delegation relies on."""

import frit.cupy as _cp
from frit._ops.special import PLAIN as _PLAIN
from frit._ops.special import WIDENED as _WIDENED
from frit.cupyx._pointwise import pointwise as _pointwise
from frit.cupyx._special import log_softmax, logsumexp, multigammaln, softmax

_FUNCTIONS = {
    **{name: _pointwise(name, formula, widens=name in _WIDENED) for name, formula in (_PLAIN | _WIDENED).items()},
    **{name: getattr(_cp, name) for name in ("cbrt", "exp2", "expm1", "log1p", "sinc")},
    "round": _cp.rint,
}
_FUNCTIONS["psi"] = _FUNCTIONS["digamma"]
globals().update(_FUNCTIONS)

__all__ = ["log_softmax", "logsumexp", "multigammaln", "softmax"]
__all__ += list(_FUNCTIONS)
