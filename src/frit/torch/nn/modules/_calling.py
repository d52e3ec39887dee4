"""The part of Module that calls `forward`, with hooks around it."""

from __future__ import annotations

import warnings
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from frit.torch._hooks import add_hook

Hook = Callable[..., Any]

# For every module. A hook's key is also entered in each table of options that it has.
global_forward_pre_hooks: OrderedDict[int, Hook] = OrderedDict()
global_forward_hooks: OrderedDict[int, Hook] = OrderedDict()
global_backward_pre_hooks: OrderedDict[int, Hook] = OrderedDict()
global_backward_hooks: OrderedDict[int, Hook] = OrderedDict()
global_with_kwargs: OrderedDict[int, bool] = OrderedDict()
global_always_called: OrderedDict[int, bool] = OrderedDict()
_any_global_hook = False  # Stays true once set; it only spares other programs four tests in each call.


def add_global_hook(hooks: OrderedDict[int, Hook], hook: Hook, with_kwargs: bool = False, always: bool = False) -> Any:
    global _any_global_hook
    _any_global_hook = True
    return add_hook(hooks, hook, options=[(global_with_kwargs, with_kwargs), (global_always_called, always)])


class Hooked:
    _forward_pre_hooks: OrderedDict[int, Hook]
    _forward_hooks: OrderedDict[int, Hook]
    _backward_pre_hooks: OrderedDict[int, Hook]
    _backward_hooks: OrderedDict[int, Hook]
    _forward_pre_hooks_with_kwargs: OrderedDict[int, bool]
    _forward_hooks_with_kwargs: OrderedDict[int, bool]
    _forward_hooks_always_called: OrderedDict[int, bool]

    def _forward_unimplemented(self, *input: Any) -> Any:
        raise NotImplementedError(f'Module [{type(self).__name__}] is missing the required "forward" function')

    forward: Callable[..., Any] = _forward_unimplemented

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        own = self.__dict__  # Quicker than four attributes of a class that has __getattr__.
        try:
            hooked = (
                own["_forward_hooks"]
                or own["_forward_pre_hooks"]
                or own["_backward_hooks"]
                or own["_backward_pre_hooks"]
            )
        except KeyError:
            raise AttributeError(f"{type(self).__name__} was called before Module.__init__()") from None
        if hooked or _any_global_hook:
            return self._call_with_hooks(args, kwargs)
        return self.forward(*args, **kwargs)

    _call_impl = __call__

    def _run_pre_hook(self, key: int, hook: Hook, args: Any, kwargs: Any) -> tuple[Any, Any]:
        if key not in self._forward_pre_hooks_with_kwargs:
            replaced = hook(self, args)
            return args if replaced is None else replaced if isinstance(replaced, tuple) else (replaced,), kwargs
        replaced = hook(self, args, kwargs)
        if replaced is not None and not (isinstance(replaced, tuple) and len(replaced) == 2):
            raise RuntimeError(f"expected None or (args, kwargs) from a forward pre-hook, got {replaced!r}")
        return replaced or (args, kwargs)

    def _run_hook(self, key: int, hook: Hook, args: Any, kwargs: Any, result: Any) -> Any:
        with_kwargs = key in self._forward_hooks_with_kwargs or key in global_with_kwargs
        replaced = hook(self, args, kwargs, result) if with_kwargs else hook(self, args, result)
        return result if replaced is None else replaced

    def _backward_watch(self) -> Any:
        pre_hooks = [*global_backward_pre_hooks.values(), *self._backward_pre_hooks.values()]
        hooks = [*global_backward_hooks.values(), *self._backward_hooks.values()]
        if not pre_hooks and not hooks:
            return None
        from frit.torch.nn.modules._backward_hooks import BackwardWatch

        return BackwardWatch(self, pre_hooks, hooks)

    def _call_with_hooks(self, args: Any, kwargs: Any) -> Any:
        watch, result, called = self._backward_watch(), None, set()
        try:
            for key, hook in (*global_forward_pre_hooks.items(), *self._forward_pre_hooks.items()):
                args, kwargs = self._run_pre_hook(key, hook, args, kwargs)
            args = watch.inputs(args) if watch else args
            result = self.forward(*args, **kwargs)
            for key, hook in (*global_forward_hooks.items(), *self._forward_hooks.items()):
                called.add(key)
                result = self._run_hook(key, hook, args, kwargs, result)
        except Exception:
            for key, hook in (*global_forward_hooks.items(), *self._forward_hooks.items()):
                if key not in called and (key in self._forward_hooks_always_called or key in global_always_called):
                    try:
                        result = self._run_hook(key, hook, args, kwargs, result)
                    except Exception as error:
                        warnings.warn(f"a forward hook failed while handling another error: {error}", stacklevel=3)
            raise
        return watch.outputs(result) if watch else result

    def register_forward_pre_hook(self, hook: Hook, *, prepend: bool = False, with_kwargs: bool = False) -> Any:
        return add_hook(self._forward_pre_hooks, hook, prepend, [(self._forward_pre_hooks_with_kwargs, with_kwargs)])

    def register_forward_hook(
        self, hook: Hook, *, prepend: bool = False, with_kwargs: bool = False, always_call: bool = False
    ) -> Any:
        options = [(self._forward_hooks_with_kwargs, with_kwargs), (self._forward_hooks_always_called, always_call)]
        return add_hook(self._forward_hooks, hook, prepend, options)

    def register_full_backward_pre_hook(self, hook: Hook, prepend: bool = False) -> Any:
        return add_hook(self._backward_pre_hooks, hook, prepend)

    def register_full_backward_hook(self, hook: Hook, prepend: bool = False) -> Any:
        return add_hook(self._backward_hooks, hook, prepend)

    def register_backward_hook(self, hook: Hook) -> Any:
        raise NotImplementedError("frit lacks the deprecated register_backward_hook; use register_full_backward_hook")
