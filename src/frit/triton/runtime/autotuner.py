"""`triton.runtime.autotuner`."""

from frit._launch.config import Config
from frit._launch.errors import OutOfResources
from frit._launch.tuning.autotune import Autotuner, autotune
from frit._launch.tuning.heuristics import Heuristics, heuristics
from frit.triton._lacking import lacking as _lacking

__all__ = ["Autotuner", "Config", "Heuristics", "OutOfResources", "autotune", "heuristics"]
__getattr__ = _lacking(__name__)
