"""How an operation is drawn, whatever the medium: a mark on each of its operands."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from qvouch.ir import ops
from qvouch.ir.gate_table import base_and_controls
from qvouch.report.wording import angle_text, op_text

Shape = Literal["dot", "ring", "plus", "cross", "box", "call", "fence", "meter", "bit"]


class Mark(NamedTuple):
    shape: Shape
    label: str = ""


def marks(op: ops.Op) -> list[Mark]:
    if isinstance(op, ops.Gate):
        name, controls = base_and_controls(op.name)
        angles = f"({', '.join(map(angle_text, op.params))})" if op.params else ""
        target = Mark("box", name + angles)
        if name == "swap":
            target = Mark("cross")
        elif controls and name in ("x", "z"):
            target = Mark("plus" if name == "x" else "dot")
        return [Mark("dot")] * controls + [target] * (op.qubit_count - controls)
    if isinstance(op, ops.Measure):
        return [Mark("meter"), Mark("bit")]
    width = op.qubit_count + op.bit_count
    if not op.parts:
        return [Mark("fence") if isinstance(op, ops.Barrier) else Mark("box", op.name)] * width
    found = [Mark("call", op_text(op))] * width
    if isinstance(op, ops.Controlled):
        found[: len(op.states)] = [Mark("dot" if closed else "ring") for closed in op.states]
    elif isinstance(op, ops.Conditional | ops.While):
        for operand in op.condition.bits:
            found[operand] = Mark("dot")
    return found


def columns(nodes: Iterable[tuple[int, ...]]) -> list[int]:
    """For the rows of each node, the first column that is free on all the rows that it crosses."""
    free: dict[int, int] = {}
    found = []
    for rows in nodes:
        crossed = range(min(rows), max(rows) + 1)
        found.append(max(free.get(row, 0) for row in crossed))
        free.update(dict.fromkeys(crossed, found[-1] + 1))
    return found
