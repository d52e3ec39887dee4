"""Pieces of a module's repr."""

from typing import Any


def nested_repr(name: str, settings: str, children: list[tuple[str, str]]) -> str:
    lines = settings.split("\n") if settings else []
    if len(lines) <= 1 and not children:
        return f"{name}({settings})"
    lines += [f"({label}): {text}" for label, text in children]
    return "\n".join([f"{name}(", *lines]).replace("\n", "\n  ") + "\n)"


def shown(module: Any, *names: str, **defaults: Any) -> str:
    """`name=value` for each of the names, and then for each keyword whose value is not the default given."""
    changed = [name for name, default in defaults.items() if getattr(module, name) != default]
    return ", ".join(f"{name}={getattr(module, name)}" for name in (*names, *changed))


def listed(*parts: Any) -> str:
    return ", ".join(filter(None, map(str, parts)))
