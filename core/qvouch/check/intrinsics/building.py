"""What the rules share: putting a routine's body in place, and making routines and nodes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, TypeVar

from attrs import evolve

from qvouch import limits
from qvouch.check.evidence import not_proved
from qvouch.check.ownership import LIVES, Lives, follow, lives_of
from qvouch.check.table import RoutineTable
from qvouch.ir import ops
from qvouch.ir.angle import Angle
from qvouch.ir.circuit import Circuit, CircuitBuilder, Region, region_of
from qvouch.ir.ops import Instruction, Invocation
from qvouch.ir.routine import Port, Routine
from qvouch.ir.span import Reason

Node = TypeVar("Node", bound=ops.Structural)
_MODES: Mapping[Any, Any] = {life: mode for mode, life in LIVES.items()}


def only_node(window: Circuit, *kinds: type[Node]) -> Node:
    """The window's one node. Its operands are the window's wires, in order."""
    op = window.table[window.codes[0]] if len(window) == 1 else None
    if not isinstance(op, kinds):
        names = " or ".join(getattr(kind, "name", "structural") for kind in kinds)
        raise not_proved(f"the rule applies to one {names} node")
    # In reverse, the circuit is a proposal, which may be numbered in any way or have a phase.
    if window.phase or window.wires.tolist() != list(range(len(window.wires))):
        raise not_proved("the node must have the window's wires in order, and no phase")
    return op


def with_spans(
    circuit: Circuit, reason: Reason = Reason.NONE
) -> Iterator[tuple[ops.Op, tuple[int, ...], int]]:
    for (op, wires), span in zip(circuit, circuit.spans, strict=True):
        yield op, wires, reason.span(span) if reason else span


def unused_symbol(*angles: Angle) -> Angle:
    return Angle.symbol("#" + max((s for a in angles for s in a.symbols), key=len, default=""))


def placed(part: Invocation, routines: Mapping[str, Routine]) -> Circuit:
    """What a part runs, with its angles, on its ports. An opaque routine stays a call."""
    routine = routines[part.routine]
    if routine.body is None:
        return Circuit.of([routine.call(*part.args).on(*part.ports)])
    limits.spend(len(part.args) >> 2)
    body, values = routine.body, dict(zip(routine.params, part.args, strict=True))
    table = [op.substitute(values) for op in body.table] if values else body.table
    wires = map(part.ports.__getitem__, body.wires)
    return Circuit(table, body.codes, wires, body.spans, body.phase.substitute(values))


def relabelled(op: Node, wires: Mapping[int, int] | Sequence[int]) -> Node:
    """The node with each mention of operand i changed to `wires[i]`."""

    def moved(ports: Iterable[int]) -> tuple[int, ...]:
        return tuple(port if port == ops.ANCILLA else wires[port] for port in ports)

    changes: dict[str, Any] = {"parts": tuple(evolve(p, ports=moved(p.ports)) for p in op.parts)}
    if isinstance(op, ops.Repeat):
        changes["rounds"] = tuple(map(moved, op.rounds))
    elif isinstance(op, ops.Conditional | ops.While):
        changes["condition"] = evolve(op.condition, bits=moved(op.condition.bits))
    return evolve(op, **changes)


def packed(
    op: ops.Structural, routines: Mapping[str, Routine], leading: Iterable[int] = ()
) -> Instruction:
    """Makes a node of one whose ports name wires. It takes `leading`, then what it mentions."""
    qubits, bits = list(leading), list[int]()
    if isinstance(op, ops.Conditional | ops.While):
        bits += op.condition.bits
    rounds = op.rounds if isinstance(op, ops.Repeat) else ()
    for part in op.parts:
        for ports in (part.ports, *rounds):
            qubits += ports[: routines[part.routine].qubit_count]
            bits += ports[routines[part.routine].qubit_count :]
    wires = [wire for wire in dict.fromkeys(qubits + bits) if wire != ops.ANCILLA]
    if not wires:
        raise not_proved(f"a {op.name} node would be left with no operand")
    op = relabelled(op, {wire: operand for operand, wire in enumerate(wires)})
    return evolve(op, qubit_count=len(wires) - len(set(bits)), bit_count=len(set(bits))).on(*wires)


def block(circuit: Circuit, table: RoutineTable, name: str = "block") -> Invocation:
    """Defines an anonymous routine, and returns the part that runs it where the circuit is."""
    nodes = list(circuit)
    qubits = list(dict.fromkeys(wire for node in nodes for wire in node.qubits))
    bits = list(dict.fromkeys(wire for node in nodes for wire in node.bits))
    lives: Lives = {}
    for op, wires in nodes:
        follow(lives, lives_of(op, table.routines), wires)
    modes = groupby(_MODES[lives.get(wire, LIVES["borrow"])] for wire in qubits)
    ports = [Port(f"q{i or ''}", len(list(run)), mode=m) for i, (m, run) in enumerate(modes)]
    ports += [Port("c", len(bits), "bit")] if bits else []
    numbers = {wire: number for number, wire in enumerate(qubits + bits)}
    own_wires = map(numbers.__getitem__, circuit.wires)
    body = Region(circuit.table, circuit.codes, own_wires, circuit.spans, circuit.phase)
    params = sorted(circuit.symbols)
    routine = Routine.inferred(f"#{name.lstrip('#')}", ports, body, table.routines, params)
    return Invocation(table.define(routine).name, map(Angle.symbol, params), qubits + bits)


def variant(routine: Routine, body: Circuit, table: RoutineTable, what: str, **changes: Any) -> str:
    """Defines a routine like another but for its body, and returns its name."""
    name = f"#{routine.name.lstrip('#')}_{what}"
    changes |= {"adjoint": None, "controlled": None, "design": None}
    return table.define(evolve(routine, name=name, body=region_of(body), **changes)).name


def itself(routine: Routine, first: int = 0) -> Invocation:
    """Runs a routine with its own parameters as its angles."""
    return routine.invocation(map(Angle.symbol, routine.params), first)


class Inverter:
    """Exact adjoints. Each routine that needs one is inverted once."""

    def __init__(self, table: RoutineTable) -> None:
        self.table = table
        self._names: dict[str, str] = {}

    def part(self, part: Invocation) -> Invocation:
        if part.routine not in self._names:
            routine = self.table.routines[part.routine]
            body = self.circuit(placed(itself(routine), self.table.routines))
            self._names[part.routine] = variant(routine, body, self.table, "inverse")
        return evolve(part, routine=self._names[part.routine])

    def circuit(self, circuit: Circuit) -> Circuit:
        inverses = {op: self.op(op) for op in circuit.table}
        builder = CircuitBuilder(-circuit.phase)
        for op, wires, span in reversed(list(with_spans(circuit, Reason.ADJOINT))):
            for inverse in inverses[op]:
                builder.add(inverse, wires, span)
        return builder.circuit()

    def op(self, op: ops.Op) -> tuple[ops.Op, ...]:
        if isinstance(op, ops.Gate):
            return op.inverse()
        if op.effect not in (None, "fence"):
            raise not_proved(f"a {op.name} node has no adjoint")
        if not isinstance(op, ops.Structural):
            return (op,)
        if isinstance(op, ops.Call | ops.Adjoint):
            opposite = ops.Adjoint if isinstance(op, ops.Call) else ops.Call
            return (opposite(op.qubit_count, op.bit_count, op.parts),)
        if isinstance(op, ops.Power):
            return (evolve(op, exponent=-op.exponent),)
        if isinstance(op, ops.ComputeUse):
            return (evolve(op, parts=(op.parts[0], self.part(op.parts[1]))),)
        parts = tuple(map(self.part, op.parts))
        if isinstance(op, ops.Repeat):
            if op.indexed:
                op = evolve(op, start=op.start + (op.count - 1) * op.step, step=-op.step)
            if op.rounds:
                parts = (evolve(parts[0], ports=op.rounds[-1]),)
                op = evolve(op, rounds=op.rounds[::-1])
        return (evolve(op, parts=parts[::-1] if isinstance(op, ops.Sequence) else parts),)
