"""The pass that folds a sum into the product that it is added to."""

from frit import _dtypes as dtypes
from frit._compiler import ir
from frit._compiler.passes.addresses import splat_of


def is_zero(value: ir.Value) -> bool:
    """Whether every bit is known to be 0, which rules out -0.0."""
    scalar = splat_of(value)
    while scalar is not None and scalar.op is not None and scalar.op.name in ("cast", "bitcast"):
        scalar = scalar.op.operands[0]
    return (
        scalar is not None
        and scalar.op is not None
        and scalar.op.name == "constant"
        and str(scalar.op.attribute) in ("0", "0.0", "False")
    )


def contract(kernel: ir.Kernel) -> None:
    uses = kernel.body.uses()
    for region in list(kernel.body.regions()):
        here, ops = set(region.ops), []
        for op in region.ops:
            for place, term in enumerate(op.operands if op.name in ("add", "sub") else ()):
                product, other = term.op, op.operands[1 - place]
                if product is None or product not in here or uses[term] > 1:
                    continue
                if product.name == "dot" and op.name == "add" and is_zero(product.operands[2]):
                    op.name, op.operands, op.attribute = "dot", (*product.operands[:2], other), product.attribute
                    break
                if product.name == "mul" and kernel.contracted and term.type in (dtypes.float32, dtypes.float64):
                    operands = [*product.operands, other]
                    if op.name == "sub":
                        negated = 0 if place else 2
                        ops.append(ir.defined("neg", [operands[negated]], ir.Value(term.type, term.shape)))
                        operands[negated] = ops[-1].result
                    op.name, op.operands = "fma", tuple(operands)
                    break
            ops.append(op)
        region.ops = ops
