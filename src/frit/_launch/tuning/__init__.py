"""The decorators that choose a kernel's arguments at each launch: by rule, or by timing the candidates."""
