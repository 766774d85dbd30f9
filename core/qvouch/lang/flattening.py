"""Unfolds structural nodes into gates, by the checker's own rules."""

from qvouch import limits
from qvouch.check import rulebook
from qvouch.check.table import RoutineTable
from qvouch.errors import Rejected
from qvouch.ir.circuit import Circuit, CircuitBuilder
from qvouch.ir.ops import Op, Structural


def flattened(circuit: Circuit, table: RoutineTable) -> Circuit:
    """The circuit with every node unfolded that can be. It has no spans."""
    unfolded: dict[Op, Circuit] = {}

    def unfold(op: Op) -> Circuit:
        node = Circuit.of([op.on(*range(op.qubit_count + op.bit_count))])
        for rule in ("inline", "power") if isinstance(op, Structural) else ():
            try:
                return flatten(rulebook.rewrite_window(rule, node, table, {}))
            except Rejected:
                continue
        return node

    def flatten(nested: Circuit) -> Circuit:
        builder = CircuitBuilder(nested.phase)
        for op, wires in nested:
            if not op.parts:
                builder.add(op, wires)
                continue
            if op not in unfolded:
                unfolded[op] = unfold(op)
            limits.EXPANSION.check(len(builder) + len(unfolded[op]))
            builder.extend(unfolded[op], wires)
        return builder.circuit()

    return flatten(circuit)
