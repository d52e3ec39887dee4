"""Functions that wrap the tensor cores' instructions. On the simulator each calls its emulation instead."""

from functools import cache

INLINE = "static __device__ __forceinline__"

# PTX's name for each format, and the elements along the inner axis of one instruction.
_FORMATS = {"float16": ("f16", 16), "bfloat16": ("bf16", 16), "tf32": ("tf32", 8), "int8": ("s8", 32)}
_FORMATS |= {"e4m3": ("e4m3", 32), "e5m2": ("e5m2", 32)}


def two_versions(signature: str, card: str, simulated: str) -> str:
    return f"{INLINE} {signature} {{\n#ifndef FRIT_SIM\n  {card}\n#else\n  {simulated}\n#endif\n}}\n"


def _numbered(first: int, count: int) -> str:
    return "{" + ", ".join(f"%{first + n}" for n in range(count)) + "}"


def _sums(format: str, count: int) -> tuple[str, str, str]:
    """The parameter, PTX's type and the operands for that many accumulators."""
    kind, ptx, letter = ("int", "s32", "r") if format == "int8" else ("float", "f32", "f")
    return f"{kind} (&d)[{count}]", ptx, ", ".join(f'"+{letter}"(d[{n}])' for n in range(count))


def _words(letter: str, count: int) -> tuple[str, str, str]:
    """The parameters, the operands and the initialiser for a factor's words."""
    names = [f"{letter}{n}" for n in range(count)]
    return (
        ", ".join(f"unsigned {name}" for name in names),
        ", ".join(f'"r"({name})' for name in names),
        f"{{{', '.join(names)}}}",
    )


@cache
def mma(format: str) -> tuple[str, str]:
    (ptx, k), (sums, total, outputs), a, b = _FORMATS[format], _sums(format, 4), _words("a", 4), _words("b", 2)
    name, registers = f"frit_mma_{ptx}", ", ".join([_numbered(0, 4), _numbered(4, 4), _numbered(8, 2), _numbered(0, 4)])
    instruction = f"mma.sync.aligned.m16n8k{k}.row.col.{total}.{ptx}.{ptx}.{total} {registers};"
    simulated = f"unsigned a[] = {a[2]}, b[] = {b[2]}; sim_mma<sim_{ptx}>(d, a, b);"
    return name, two_versions(
        f"void {name}({sums}, {a[0]}, {b[0]})", f'asm("{instruction}" : {outputs} : {a[1]}, {b[1]});', simulated
    )


@cache
def wgmma(
    format: str, columns: int, left_transposed: bool | None, right_transposed: bool, adds: bool
) -> tuple[str, str]:
    """`left_transposed` is None for a left factor in registers."""
    count, in_registers = columns // 2, left_transposed is None
    (ptx, k), (sums, total, outputs) = _FORMATS[format], _sums(format, count)
    a = _words("a", 4) if in_registers else ("unsigned long long a", '"l"(a)', "")
    transposes = [int(flag) for flag in (left_transposed, right_transposed) if flag is not None]
    name = f"frit_wgmma_{ptx}_{columns}_{''.join(map(str, transposes))}_{int(adds)}"
    factors = f"{_numbered(count, 4)}, %{count + 4}" if in_registers else f"%{count}, %{count + 1}"
    flags = [int(adds), *([] if format == "int8" else [1, 1]), *(transposes if k == 16 else [])]
    instruction = f"wgmma.mma_async.sync.aligned.m64n{columns}k{k}.{total}.{ptx}.{ptx} {_numbered(0, count)}, {factors}"
    card = f'asm volatile("{instruction}, {", ".join(map(str, flags))};" : {outputs} : {a[1]}, "l"(b));'
    left = (
        f"unsigned a[] = {a[2]}; SimFragment<sim_{ptx}> left(a);"
        if in_registers
        else f"SimRows<sim_{ptx}> left(a, {transposes[0]});"
    )
    simulated = f"{left} sim_wgmma<sim_{ptx}>(d, {count}, left, b, {transposes[-1]}, {int(adds)});"
    return name, two_versions(f"void {name}({sums}, {a[0]}, unsigned long long b)", card, simulated)


@cache
def ldmatrix(count: int, transposed: bool) -> tuple[str, str]:
    name = f"frit_ldmatrix_{count}{'t' * transposed}"
    outputs = ", ".join(f'"=r"(words[{n}])' for n in range(count))
    instruction = (
        f"ldmatrix.sync.aligned.m8n8.x{count}{'.trans' * transposed}.shared.b16 {_numbered(0, count)}, [%{count}];"
    )
    card = f'asm volatile("{instruction}" : {outputs} : "r"(frit_shared_address(at)) : "memory");'
    simulated = f"sim_ldmatrix(words, {count}, {int(transposed)}, at);"
    return name, two_versions(f"void {name}(unsigned (&words)[{count}], int at)", card, simulated)
