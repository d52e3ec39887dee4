"""Properties that read and set frit's flags."""

from typing import Any

from frit.torch._flags import flags


def switch(name: str) -> Any:
    def assign(self: object, wanted: bool) -> None:
        if not isinstance(wanted, bool):
            raise RuntimeError(f"expected a bool for the switch, got {type(wanted).__name__}")
        setattr(flags, name, wanted)

    return property(lambda self: getattr(flags, name), assign)


def precision(*names: str) -> Any:
    """The newer spelling of the switches for TF32."""

    def assign(self: object, wanted: str) -> None:
        if wanted not in ("ieee", "tf32", "none"):
            raise RuntimeError(f"expected 'ieee', 'tf32' or 'none' for fp32_precision, got {wanted!r}")
        for name in names:
            setattr(flags, name, wanted == "tf32")

    return property(lambda self: "tf32" if all(getattr(flags, name) for name in names) else "ieee", assign)
