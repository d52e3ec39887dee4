"""The tile language: Triton's, from a function's Python source to the tile IR.

The front end interprets the function's syntax tree. A constexpr is an ordinary Python value, so whatever is made of
constexprs alone folds as it runs. A `tensor` stands for a run-time value, and each operation on one writes IR into the
current `Program`. Calls and `static_range` are unrolled; other branches and loops become regions.

    entry, arguments, function      the way in, and what the launcher says about a call
    statements, expressions, scope  the interpreter, and the globals that it reads
    control, structure              which variables a run-time branch or loop changes
    tensor, types, promotion        values and Triton's rules for their types
    arithmetic, conversions         what an operator or a cast is in the IR
    program, report, errors         the kernel being written, and what it and the compiler tell the user
    library/, core                  the functions of `triton.language`
"""
