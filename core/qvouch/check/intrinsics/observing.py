"""Rules for the root that keep only what measurements can see. A fence stops each of them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from attrs import evolve

from qvouch.check.evidence import not_proved
from qvouch.check.footprint import Footprint, Footprints
from qvouch.check.guarantee import Guarantee, Level
from qvouch.check.placement import only_root
from qvouch.ir import ops
from qvouch.ir.circuit import CircuitBuilder
from qvouch.ir.gate_table import CONTROLLED_NAMES, base_and_controls
from qvouch.ir.ops import Gate, Instruction
from qvouch.ir.program import Program

_Nodes: TypeAlias = Sequence[tuple[Instruction, Footprint]]
_COLLAPSES = ops.Measure | ops.Reset | ops.Prepare


def _root_nodes(program: Program, level: Level) -> _Nodes:
    _, body = only_root(program, level)
    footprints = Footprints(program.routines)

    def footprint(op: ops.Op) -> Footprint:
        effects = {op.effect}.union(*(program.routines[part.routine].effects for part in op.parts))
        if effects.isdisjoint(("fence", "boundary")):
            return footprints.op(op)
        operands = frozenset(range(op.qubit_count + op.bit_count))
        return Footprint(operands, operands, False, False)

    prints = {op: footprint(op) for op in body.table}
    return [(node, prints[node.op].on(node.wires)) for node in body]


def _result(
    program: Program, nodes: Iterable[Instruction | None], level: Level
) -> tuple[Program, Guarantee]:
    """`nodes` has what becomes of each node of the root."""
    main, body = only_root(program)
    builder = CircuitBuilder(body.phase)
    for node, span in zip(nodes, body.spans, strict=True):
        if node is not None:
            builder.add(*node, span)
    if (region := builder.region()) == body:
        raise not_proved("the rule finds nothing to change")
    return program.updated(evolve(main, body=region)), Guarantee(level)


def _determined(nodes: Iterable[tuple[Instruction, Footprint]], known: set[int]) -> list[set[int]]:
    """For each node, its qubits whose values follow from outcomes and the qubits known at first."""
    found = []
    for (op, wires), footprint in nodes:
        found.append(known.intersection(wires))
        if isinstance(op, _COLLAPSES):
            known.add(wires[0])
        elif not (footprint.permutes and footprint.touched <= known):
            known -= footprint.moved
    return found


def drop_diagonals(program: Program) -> tuple[Program, Guarantee]:
    """Drops each diagonal node whose phase follows from the input basis state and the outcomes."""
    nodes = _root_nodes(program, Level.BASIS)
    earlier = _determined(nodes, set(range(program.main.qubit_count)))
    later = _determined(reversed(nodes), set())[::-1]
    kept = (
        None if seen.cancels and not seen.moved and seen.touched <= before | after else node
        for (node, seen), before, after in zip(nodes, earlier, later, strict=True)
    )
    return _result(program, kept, Level.BASIS)


def drop_unobserved(program: Program) -> tuple[Program, Guarantee]:
    """Drops each unitary node that no measurement comes after."""
    observed: set[int] = set()
    kept: list[Instruction | None] = []
    for node, footprint in reversed(_root_nodes(program, Level.DISTRIBUTION)):
        kept.append(None if footprint.cancels and observed.isdisjoint(node.wires) else node)
        if kept[-1] is not None and not isinstance(node.op, ops.Discard):
            observed.update(node.wires)
    return _result(program, reversed(kept), Level.DISTRIBUTION)


def known_values(program: Program, from_zero: bool = True) -> tuple[Program, Guarantee]:
    """Drops the controls and gates that act on qubits of known value.

    A value is known after a reset. With `from_zero` it is also known at the start, and a reset of
    a known zero goes too.
    """
    level = Level.DISTRIBUTION if from_zero else Level.GLOBAL_PHASE
    nodes = _root_nodes(program, level)
    return _result(program, _propagated(nodes, program.main.qubit_count, from_zero), level)


def _propagated(nodes: _Nodes, qubits: int, from_zero: bool) -> Iterator[Instruction | None]:
    known = dict.fromkeys(range(qubits) if from_zero else (), False)
    for (op, wires), footprint in nodes:
        node: Instruction | None = op.on(*wires)
        if footprint.cancels and not footprint.moved and footprint.touched <= known.keys():
            node = None
        elif isinstance(op, Gate):
            node = _without_known_controls(op, wires, known)
        elif isinstance(op, ops.Controlled) and footprint.cancels:
            states = zip(wires, op.states, strict=False)
            node = None if any(known.get(wire, state) != state for wire, state in states) else node
        elif from_zero and isinstance(op, ops.Reset) and known.get(wires[0]) is False:
            node = None
        yield node
        if node is None:
            continue
        if isinstance(op, ops.Reset | ops.Prepare):
            known[wires[0]] = False
        elif node.name in ("x", "y") and node.wires[0] in known:
            known[node.wires[0]] ^= True
        else:
            for wire in footprint.moved:
                known.pop(wire, None)


def _without_known_controls(
    gate: Gate, wires: tuple[int, ...], known: dict[int, bool]
) -> Instruction | None:
    name, count = base_and_controls(gate.name)
    if name in ("z", "p", "u1"):  # these treat all operands alike, so an unknown one is the target
        wires = tuple(sorted(wires, key=lambda wire: wire not in known))
    if any(known.get(wire) is False for wire in wires[:count]):
        return None
    left = [wire for wire in wires[:count] if wire not in known]
    smaller = CONTROLLED_NAMES.get((name, len(left))) if left else name
    if smaller is None or len(left) == count:
        return gate.on(*wires)
    return Gate(smaller, gate.params).on(*left, *wires[count:])
