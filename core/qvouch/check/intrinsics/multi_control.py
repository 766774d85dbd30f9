"""Exact rules for gates with many controls, and for Toffolis whose phases are undone."""

from collections.abc import Iterator, Sequence

from attrs import evolve

from qvouch import limits
from qvouch.check.boolean_network import Link, same_network
from qvouch.check.evidence import not_proved
from qvouch.check.footprint import Footprints
from qvouch.check.intrinsics.building import block, only_node, placed, variant
from qvouch.check.table import RoutineTable
from qvouch.ir import ops
from qvouch.ir.angle import PI, ZERO, Angle
from qvouch.ir.circuit import Circuit
from qvouch.ir.gate_table import CONTROLLED_NAMES, Basic, base_and_controls
from qvouch.ir.ops import Gate, Instruction, Invocation

# Each is the other times a diagonal.
_RELATIVE = {"ccx": Gate("rccx"), "c3x": Gate("rc3x")}


def _only_op(window: Circuit) -> ops.Op:
    """A controlled node, or a standard gate that may have controls of its own."""
    gate = window.table[window.codes[0]] if len(window) == 1 else None
    if isinstance(gate, Gate) and window == Circuit.of([gate.on(*range(gate.qubit_count))]):
        return gate
    return only_node(window, ops.Controlled)


def _block(table: RoutineTable, *body: Instruction) -> Invocation:
    return block(Circuit.of(body), table, "controls")


def _controlled(table: RoutineTable, gate: Gate, wires: Sequence[int]) -> Instruction:
    """A one-qubit gate on the last wire, which the others control."""
    controls = len(wires) - 1
    if name := CONTROLLED_NAMES.get((gate.name, controls), "" if controls else gate.name):
        return Gate(name, gate.params).on(*wires)
    plain = Gate(gate.name, [Angle.symbol("angle")] * len(gate.params))
    part = Invocation(_block(table, plain.on(0)).routine, gate.params, [controls])
    return ops.Controlled(len(wires), 0, (part,), (True,) * controls).on(*wires)


def _gate_and_controls(op: ops.Op, table: RoutineTable) -> tuple[Gate, list[int], dict[int, bool]]:
    """A controlled standard gate as its base, the base's operands, and each control's state."""
    wires, states = list(range(op.qubit_count)), {}
    if isinstance(op, ops.Controlled):
        (part,) = op.parts
        body = placed(part, table.routines)
        if len(body) != 1 or body.phase:
            raise not_proved("the rule is about one gate under controls")
        states = dict(enumerate(op.states))
        ((op, operands),) = body
        wires = list(operands)
    if not isinstance(op, Gate):
        raise not_proved("the rule is about a standard gate")
    name, own = base_and_controls(op.name)
    return Gate(name, op.params), wires[own:], states | dict.fromkeys(wires[:own], True)


def _primitives_under(
    table: RoutineTable, gate: Gate, wires: list[int], controls: list[int]
) -> Iterator[Instruction]:
    """Only the middle of a conjugation needs the controls."""

    def under(name: str, *operands: int, angle: Angle | None = None) -> Instruction:
        inner = Gate(name, [] if angle is None else [angle])
        return _controlled(table, inner, [*controls, *operands])

    if gate.name == "swap":
        yield from (Gate("cx").on(*wires[::-1]), under("x", *wires), Gate("cx").on(*wires[::-1]))
        return
    primitives, phase = gate.definition
    # p(a) is rz(a) with a phase of a / 2.
    as_p = phase == sum((primitive.angle for primitive in primitives), ZERO) / 2
    for kind, x, z, angle in primitives:
        xs, zs = ([w for i, w in enumerate(wires) if mask >> i & 1] for mask in (x, z))
        outer: list[tuple[Gate, tuple[int, ...]]] = []
        if kind == Basic.ROTATE:
            *others, last = sorted({*xs, *zs})
            outer += [(Gate("sx" if wire in zs else "h"), (wire,)) for wire in xs]
            outer += [(Gate("cx"), (wire, last)) for wire in others]
            middle = under("p" if as_p else "rz", last, angle=angle)
        else:
            outer += [(Gate("ry", [PI / 4]), (xs[0],))] * (kind == Basic.H)
            middle = under("x", *zs, *xs)
        yield from (op.on(*operands) for op, operands in outer)
        yield middle
        yield from (op.inverse()[0].on(*operands) for op, operands in reversed(outer))
    if not as_p and phase:
        yield under("p", angle=phase)


def control_primitives(window: Circuit, table: RoutineTable) -> Circuit:
    """A standard gate under controls, as plain gates and x, p and rz under closed controls."""
    gate, wires, states = _gate_and_controls(_only_op(window), table)
    if not states:
        raise not_proved("the gate has no control")
    flips = [Gate("x").on(wire) for wire, closed in states.items() if not closed]
    return Circuit.of([*flips, *_primitives_under(table, gate, wires, list(states)), *flips])


def _link_gate(link: Link) -> Instruction:
    kind, angle, wires = link
    name = CONTROLLED_NAMES.get((kind, len(wires) - 1), kind)
    gate = Gate(name, [angle] * (kind in ("p", "rz")))
    if gate.qubit_count != len(wires) or min(wires) < 0 or len(set(wires)) < len(wires):
        raise not_proved("a network holds standard gates, each on distinct wires")
    limits.WIRES.check(max(wires))
    return gate.on(*wires)


def boolean_network(
    window: Circuit, table: RoutineTable, network: tuple[Link, ...], hadamard: bool = False
) -> Circuit:
    """An x, p or rz under closed controls, as a network that is proved to equal it.

    The network may borrow further wires. With `hadamard`, it stands between two Hadamards on the
    target, which exchange x and p(pi).
    """
    gate, wires, states = _gate_and_controls(_only_op(window), table)
    if gate.name not in ("x", "p", "rz") or not all(states.values()):
        raise not_proved("the rule is about x, p or rz under closed controls")
    if hadamard:
        exchanged = {Gate("x"): Gate("p", [PI]), Gate("p", [PI]): Gate("x")}
        if gate not in exchanged:
            raise not_proved("Hadamards exchange only x and p(pi)")
        gate = exchanged[gate]
    ends = [Gate("h").on(*wires)] * hadamard
    result = Circuit.of([*ends, *map(_link_gate, network), *ends])
    angle, operands = (*gate.params, ZERO)[0], (*states, *wires)
    link: Link = ("x" if gate.name == "x" else "p" if gate.name == "p" else "rz", angle, operands)
    if not same_network([link], network, max(window.width, result.width)):
        raise not_proved("the network is not the controlled gate")
    return result


def and_controls(window: Circuit, table: RoutineTable, kept: int = 1) -> Circuit:
    """Gathers controls in ancillas by a ladder of Toffolis, until only `kept` are left."""
    op = _only_op(window)
    if not isinstance(op, ops.Controlled):
        gate, wires, states = _gate_and_controls(op, table)
        part = _block(table, gate.on(*wires))
        op = ops.Controlled(op.qubit_count, 0, (part,), tuple(states.values()))
    steps, width = len(op.states) - kept, op.qubit_count
    if kept < 1 or steps < 1 or op.bit_count:
        raise not_proved("there are too few controls to gather")
    gathered = [0, *range(width, width + steps)]
    ladder = [Gate("x").on(wire) for wire in range(steps + 1) if not op.states[wire]]
    ladder += [Gate("ccx").on(gathered[i], i + 1, gathered[i + 1]) for i in range(steps)]
    part = evolve(op.parts[0], ports=[port - steps for port in op.parts[0].ports])
    use = ops.Controlled(width - steps, 0, (part,), (True, *op.states[steps + 1 :]))
    parts = (_block(table, *ladder), _block(table, use.on(gathered[-1], *range(steps + 1, width))))
    scope = _block(table, ops.ComputeUse(width + steps, 0, parts).on(*range(width + steps)))
    scope = evolve(scope, ports=[port if port < width else ops.ANCILLA for port in scope.ports])
    return Circuit.of([ops.AncillaScope(width, 0, (scope,)).on(*range(width))])


def relative_phase(window: Circuit, table: RoutineTable) -> Circuit:
    """Lets the Toffolis of a compute add phases, which the use cannot see and the inverse undoes.

    The compute permutes basis states, so it becomes itself times a diagonal on the qubits that it
    touches. That commutes with a use that is diagonal on them.
    """
    op = only_node(window, ops.ComputeUse)
    compute, use = map(Footprints(table.routines).part, op.parts)
    if not compute.permutes or not compute.cancels or use.moved & compute.touched:
        raise not_proved("the compute must permute basis states, and the use only read its qubits")
    names: dict[str, str] = {}

    def relaxed_op(inner: ops.Op) -> ops.Op:
        # What is inside a power or a scope has to stay exactly as it is.
        if not isinstance(inner, ops.Structural) or isinstance(inner, ops.Power | ops.AncillaScope):
            return _RELATIVE.get(inner.name, inner)
        return inner.renamed({part.routine: relaxed(part.routine) for part in inner.parts})

    def relaxed(name: str) -> str:
        if name not in names:
            routine = table.routines[name]
            assert routine.body is not None
            body = routine.body.map_ops(relaxed_op)
            same = body == routine.body
            names[name] = (
                name if same else variant(routine, body, table, "relative", kind="unitary")
            )
        return names[name]

    first = evolve(op.parts[0], routine=relaxed(op.parts[0].routine))
    return Circuit.of([evolve(op, parts=(first, op.parts[1])).on(*window.wires)])
