"""Describes a plan to the user."""

from collections import Counter
from textwrap import indent

from frit._fusion.kernels import binaries
from frit._fusion.plan import Plan


def explanation(plan: Plan) -> str:
    lines = [f"{len(plan.tasks)} launch{'es' * (len(plan.tasks) != 1)} on {plan.device.name}"]
    for number, task in enumerate(plan.tasks, 1):
        group = task.group
        lines += ["", f"{number}. {plan.name_of(task)}{'' if task.call else ' (a library call)'}"]
        fused = Counter(step.op.primitive.name for step in dict.fromkeys(step for step, _ in reversed(group.members)))
        if fused:
            lines.append("   fuses " + ", ".join(name if n == 1 else f"{name} x {n}" for name, n in fused.items()))
        if task.members:
            lines.append(f"   does the same for {len(task.members)} sets of arrays, of which this is the first")
        written = {pointer.number for pointer in task.writes if pointer.space == "step"}
        for step, _ in group.stores:
            if step.number in written:
                lines.append(f"   stores {step.op.primitive.name} -> {step.op.result}: {plan.grouping.stored[step][1]}")
        if any(pointer.space == "scratch" for pointer in task.writes):
            lines.append("   stores partial results: the folded axis is shared among many programs")
        if task.call:
            lines += ["", indent(binaries.source_of(task.call.signature, plan.device.target)[0].text.rstrip(), "   ")]
    return "\n".join([*lines, ""])
