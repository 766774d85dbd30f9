"""What a node can do to basis states, worked out without flattening. Every answer errs on the
safe side: a node that is said to be diagonal is so, but not the other way round."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from qvouch import limits
from qvouch.ir import ops
from qvouch.ir.angle import PI
from qvouch.ir.circuit import Circuit
from qvouch.ir.gate_table import GATES, base_and_controls
from qvouch.ir.routine import Routine

# With or without controls, these send each basis state to one other, times a phase.
_PERMUTATIONS = ("x", "y", "swap", "rccx", "rc3x")


class Footprint(NamedTuple):
    touched: frozenset[int] = frozenset()
    # The qubits on which it may not be diagonal, and the bits that it may overwrite.
    moved: frozenset[int] = frozenset()
    # It is a permutation of basis states times a diagonal.
    permutes: bool = True
    # Its inverse cancels it: it has no effect, nothing opaque, and no asserted ancilla scope.
    cancels: bool = True

    def on(self, wires: Sequence[int]) -> "Footprint":
        def placed(operands: frozenset[int]) -> frozenset[int]:
            return frozenset(wires[operand] for operand in operands) - {ops.ANCILLA}

        limits.spend(3 + (len(self.touched) >> 1))
        return self._replace(touched=placed(self.touched), moved=placed(self.moved))


def _joined(prints: Iterable[Footprint]) -> Footprint:
    touched, moved, permutes, cancels = zip(Footprint(), *prints, strict=True)
    nothing: frozenset[int] = frozenset()
    return Footprint(nothing.union(*touched), nothing.union(*moved), all(permutes), all(cancels))


@lru_cache
def _gate_footprint(name: str) -> Footprint:
    # The axes of a definition do not depend on its angles.
    gate = ops.Gate(name, [PI] * GATES[name].param_count)
    operands = frozenset(range(gate.qubit_count))
    moved = frozenset(q for q in operands for p in gate.definition.primitives if p.x >> q & 1)
    base, _ = base_and_controls(name)
    return Footprint(operands, moved, not moved or base in _PERMUTATIONS)


class Footprints:
    """Footprints of well-formed nodes and routines, remembering each routine."""

    def __init__(self, routines: Mapping[str, Routine]) -> None:
        self.routines = routines
        self._known: dict[str, Footprint] = {}

    def routine(self, name: str) -> Footprint:
        if name not in self._known:
            routine = self.routines[name]
            if routine.body is None:
                wires = frozenset(range(routine.qubit_count + routine.bit_count))
                self._known[name] = Footprint(wires, wires, False, False)
            else:
                self._known[name] = self.circuit(routine.body)
        return self._known[name]

    def circuit(self, circuit: Circuit) -> Footprint:
        prints = {op: self.op(op) for op in circuit.table}
        return _joined(prints[op].on(wires) for op, wires in set(circuit))

    def part(self, part: ops.Invocation) -> Footprint:
        return self.routine(part.routine).on(part.ports)

    def op(self, op: ops.Op) -> Footprint:
        if isinstance(op, ops.Gate):
            return _gate_footprint(op.name)
        limits.spend(5 + (op.qubit_count + op.bit_count) // 4)
        operands = frozenset(range(op.qubit_count + op.bit_count))
        if isinstance(op, ops.Measure):
            return Footprint(operands, frozenset({1}), False, False)
        if not isinstance(op, ops.Structural):
            idles = isinstance(op, ops.Barrier | ops.Delay)
            return Footprint(operands, frozenset() if idles else operands, idles, False)
        parts = [self.part(part) for part in op.parts]
        if isinstance(op, ops.Repeat):
            parts += map(self.routine(op.parts[0].routine).on, op.rounds)
        elif isinstance(op, ops.Controlled):
            parts.append(Footprint(frozenset(range(len(op.states)))))
        elif isinstance(op, ops.Conditional | ops.While):
            parts.append(Footprint(frozenset(op.condition.bits), permutes=False))
        elif isinstance(op, ops.Power) and op.exponent.denominator > 1:
            parts.append(Footprint(permutes=not parts[0].moved))
        elif isinstance(op, ops.AncillaScope) and op.asserted:
            parts.append(Footprint(permutes=False, cancels=False))
        whole = _joined([*parts, Footprint(cancels=op.effect is None)])
        if isinstance(op, ops.ComputeUse):
            compute, use = parts
            if compute.permutes and not use.moved & compute.touched:
                return whole._replace(moved=use.moved)
        return whole
