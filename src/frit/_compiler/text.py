"""The IR as text, for people."""

from frit._compiler import ir


def text_of(kernel: ir.Kernel) -> str:
    names: dict[ir.Value, str] = {}

    def declared(values: "list[ir.Value] | tuple[ir.Value, ...]") -> str:
        for value in values:
            names[value] = f"%{len(names)}"
        return ", ".join(f"{names[v]}: {v.type}{list(v.shape) if v.shape else ''}" for v in values)

    def used(values: "list[ir.Value] | tuple[ir.Value, ...]") -> str:
        return ", ".join(names.get(value, "%undefined") for value in values)

    def block(region: ir.Region, indent: str) -> list[str]:
        lines = []
        for op in region.ops:
            attribute = "" if op.attribute is None else f"<{op.attribute}>"
            call = f"{op.name}{attribute} {used(op.operands)}".rstrip()
            lines.append(f"{indent}{declared(op.results)} = {call}" if op.results else indent + call)
            for nested in op.regions:
                lines.append(f"{indent}  ({declared(nested.params)}):")
                lines += block(nested, indent + "    ")
        if region.yields:
            lines.append(f"{indent}yield {used(region.yields)}")
        return lines

    return "\n".join([f"kernel {kernel.name}({declared(kernel.body.params)}):", *block(kernel.body, "  "), ""])
