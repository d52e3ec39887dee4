"""Takes signatures through the compiler, once each."""

from collections.abc import Sequence
from struct import Struct
from typing import Any

from frit._compiler.pipeline import argument_layout, compile_kernel
from frit._fusion.kernels.lower import lower
from frit._fusion.kernels.signature import Signature
from frit._memo import Memo
from frit._runtime.device import Device, Source, Target

_sources: Memo[tuple[Target, Signature], tuple[Source, Struct]] = Memo(2048)
_loaded: Memo[tuple[Device, Source], Any] = Memo(2048)


def source_of(signature: Signature, target: Target) -> tuple[Source, Struct]:
    """The kernel's text, and what packs its arguments."""
    found = _sources.get((target, signature))
    if found is None:
        kernel = lower(signature)
        found = _sources.keep((target, signature), (compile_kernel(kernel, target), argument_layout(kernel)))
    return found


def load(sources: Sequence[Source], device: Device) -> list[Any]:
    kernels = {source: _loaded.get((device, source)) for source in sources}
    missing = [source for source, kernel in kernels.items() if kernel is None]
    for source, kernel in zip(missing, device.load(missing) if missing else ()):
        kernels[source] = _loaded.keep((device, source), kernel)
    return [kernels[source] for source in sources]
