"""Rules that bring registers and conditions into the shapes that a file format asks for."""

from collections.abc import Iterable, Mapping
from itertools import accumulate

from attrs import evolve

from qvouch import limits
from qvouch.check.evidence import not_proved
from qvouch.check.footprint import Footprints
from qvouch.check.guarantee import Guarantee
from qvouch.check.intrinsics.building import block, packed, placed, relabelled, with_spans
from qvouch.check.table import RoutineTable
from qvouch.ir import ops
from qvouch.ir.angle import Angle
from qvouch.ir.circuit import Circuit, CircuitBuilder
from qvouch.ir.program import Program
from qvouch.ir.routine import Port, Routine

MAX_CASE_BITS = 12


def rename_registers(
    program: Program, ports: tuple[Port, ...], params: tuple[str, ...]
) -> tuple[Program, Guarantee]:
    """The root's wires and parameters keep their order, and are grouped and named anew.

    A name that stays must mean what it meant, and no physical qubit's name may be made up.
    """
    old = program.main
    new = evolve(old, ports=ports, params=params)
    if any(port.width < 0 for port in ports) or len(set(params)) != len(params):
        raise not_proved("a register has a negative size, or two parameters have one name")
    shapes = [(r.qubit_count, r.bit_count, len(r.params)) for r in (old, new)]
    if old.body is None or shapes[0] != shapes[1] or _wire_kinds(old) != _wire_kinds(new):
        raise not_proved("the root must keep its wires, their ownership and its parameters")
    before, after = _meanings(old), _meanings(new)
    for name, meaning in after.items():
        if before.get(name, None if name.startswith("$") else meaning) != meaning:
            raise not_proved(f"the name {name} would change its meaning")
    renaming = dict(zip(old.params, map(Angle.symbol, params), strict=True))
    return program.updated(evolve(new, body=old.body.substitute(renaming))), Guarantee()


def _wire_kinds(routine: Routine) -> list[tuple[str, str]]:
    return [(port.type, port.mode) for port in routine.wire_ports for _ in range(port.width)]


def _meanings(routine: Routine) -> dict[str, tuple[int, int]]:
    ports = routine.wire_ports
    starts = accumulate((port.width for port in ports), initial=0)
    wires = {port.name: (start, port.width) for port, start in zip(ports, starts, strict=False)}
    return wires | {f"parameter {name}": (number, 1) for number, name in enumerate(routine.params)}


def list_cases(window: Circuit, table: RoutineTable, bits: tuple[int, ...]) -> Circuit:
    """A conditional becomes one for each value of some bits, which include all that it tests.

    Conditionals directly inside it that test only those bits are resolved too. The bits may be
    idle edges of the window. If there is more than one case, nothing may overwrite them.
    """
    nodes = list(window)
    if len(nodes) != 1 or not isinstance(nodes[0].op, ops.Conditional) or window.phase:
        raise not_proved("the rule applies to one conditional node")
    op, wires = nodes[0].op, nodes[0].wires
    tested = {wires[bit] for bit in op.condition.bits}
    fits = len(set(bits)) == len(bits) <= MAX_CASE_BITS and min(bits, default=0) >= 0
    if not fits or not tested <= set(bits) or not set(bits).isdisjoint(nodes[0].qubits):
        raise not_proved(f"the cases need all tested bits, and at most {MAX_CASE_BITS} bits")
    overwrites = Footprints(table.routines).op(op).on(wires).moved.intersection(bits)
    result, work = CircuitBuilder(), [0]
    for value in range(1 << len(bits)):
        case = CircuitBuilder()
        values = {bit: value >> place & 1 for place, bit in enumerate(bits)}
        _resolve(with_spans(window), values, table, case, work)
        if len(case) or case.phase:
            part = block(case.circuit(), table, "if")
            node = ops.Conditional(0, 0, (part,), ops.Condition(bits, value))
            result.add(*packed(node, table.routines))
    if overwrites and len(result) > 1:
        raise not_proved("one case could overwrite the bits that the next one tests")
    return result.circuit()


def _resolve(
    nodes: Iterable[tuple[ops.Op, tuple[int, ...], int]],
    known: dict[int, int],
    table: RoutineTable,
    case: CircuitBuilder,
    work: list[int],
) -> None:
    """Adds the nodes that run while some bits are known. A bit is forgotten once it is used."""
    for op, wires, span in nodes:
        work[0] += 10
        limits.EXPANSION.check(work[0])
        if isinstance(op, ops.Conditional) and all(wires[b] in known for b in op.condition.bits):
            taken = relabelled(op, wires)
            for part in taken.parts[:1] if _holds(taken.condition, known) else taken.parts[1:]:
                body = placed(part, table.routines)
                case.phase += body.phase
                _resolve(with_spans(body), known, table, case, work)
        else:
            case.add(op, wires, span)
            for wire in wires[op.qubit_count :]:
                known.pop(wire, None)


def _holds(condition: ops.Condition, known: Mapping[int, int]) -> bool:
    number = sum(known[bit] << place for place, bit in enumerate(condition.bits))
    return bool(ops.COMPARATORS[condition.comparator](number, condition.value))
