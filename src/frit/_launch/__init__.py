"""Launches kernels that are written in the tile language.

`kernel[grid](...)` takes these steps, which `jit` strings together:

1. `specialise` sorts the arguments into what is compiled in and what is passed. `arrays` reads any library's arrays.
2. `placement` picks the device and the stream.
3. `variant` compiles, unless that kind of call has come before.
4. `issuing` packs the numbers and hands them to the device.

A `shortcut` remembers what those steps decided, and repeats only the last. frit's own kernels take steps 1 and 3 once,
when a `routine` is made.
"""
