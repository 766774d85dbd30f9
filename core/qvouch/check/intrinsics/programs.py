"""Rules that change every routine of a program at once."""

from collections.abc import Mapping
from itertools import count

from attrs import evolve

from qvouch import limits
from qvouch.check.evidence import not_proved
from qvouch.check.guarantee import Guarantee, Level
from qvouch.check.intrinsics.building import relabelled, with_spans
from qvouch.check.table import RoutineTable
from qvouch.errors import Rejected
from qvouch.ir import ops
from qvouch.ir.angle import ZERO
from qvouch.ir.circuit import CircuitBuilder, Region
from qvouch.ir.program import Program, Root
from qvouch.ir.routine import UNITARY_KINDS, Port, Routine, effects_of
from qvouch.ir.span import Reason


def drop_phase(
    program: Program, routines: tuple[str, ...] | None = None
) -> tuple[Program, Guarantee]:
    """Drops the global phase of these routines; by default, of all that no control observes."""
    table = RoutineTable(program)
    free = [name for name in program.routines if not table.phase_matters(name)]
    for name in sorted(set(routines or ()).difference(free)):
        if name not in program.routines:
            raise not_proved(f"there is no routine {name!r}")
        cause = f"{name} runs under a control, where a global phase matters"
        raise Rejected("WTRN004", cause, "keep its phase, or clone the routine")
    changed = []
    for name in free if routines is None else routines:
        routine = program.routines[name]
        if routine.body is not None and routine.body.phase:
            changed.append(evolve(routine, body=routine.body.with_phase(ZERO)))
    return program.updated(*changed), Guarantee(Level.GLOBAL_PHASE if changed else Level.EXACT)


def erase_declarations(program: Program) -> tuple[Program, Guarantee]:
    """Leaves only what the bodies say. A Prepare becomes the reset that it is; a Discard goes."""
    routines: dict[str, Routine] = {}
    for name, routine in program.routines.items():
        body = routine.body
        if body is not None and {"prepare", "discard"} & routine.effects:
            builder = CircuitBuilder(body.phase)
            for op, wires, span in with_spans(body):
                if not isinstance(op, ops.Discard):
                    builder.add(ops.Reset() if isinstance(op, ops.Prepare) else op, wires, span)
            body = builder.region()
        ports = [evolve(port, mode="borrow") for port in routine.ports]
        plain = Routine.inferred(name, ports, body, routines, routine.params, routine.span)
        if body is None:  # its declarations are all that is known of it
            plain = evolve(routine, ports=plain.ports, adjoint=None, controlled=None)
        routines[name] = plain
    roots = [Root(root.routine) for root in program.roots]
    return Program(routines.values(), roots, program.sources, program.format), Guarantee()


def lift_ancillas(program: Program) -> tuple[Program, Guarantee]:
    """Every scope takes its ancillas from one new register of the root, which starts at zero.

    Scopes that follow each other share qubits. An assertion is not relied on: those of an asserted
    scope are reset when it ends.
    """
    needs: dict[str, int] = {}
    routines: dict[str, Routine] = {}
    for name, routine in program.routines.items():
        need = needs[name] = max((_need(op, needs) for op in routine.ops), default=0)
        limits.WIRES.check(need)
        if routine.body is not None and need:
            body = _lifted_body(routine, routine.body, needs, routines)
            taken = {port.name for port in routine.ports} | set(routine.params)
            label = next(n for i in count() if (n := f"ancilla{i or ''}") not in taken)
            effects = routine.effects | effects_of(body, routines)
            resets = "reset" in effects and routine.kind in UNITARY_KINDS
            kind = "measuring" if resets else routine.kind
            kind = "hybrid" if kind == "classical" else kind
            ports = (*routine.ports, Port(label, need))
            routine = evolve(routine, ports=ports, body=body, effects=effects, kind=kind)
        if need or any(needs.get(form or "") for form in (routine.adjoint, routine.controlled)):
            routine = evolve(routine, adjoint=None, controlled=None)
        routines[name] = routine
    if len({needs[root.routine] for root in program.roots}) > 1:
        raise not_proved("the roots need different numbers of ancillas")
    return program.updated(*routines.values()), Guarantee(ancillas=needs[program.main.name])


def _need(op: ops.Op, needs: Mapping[str, int]) -> int:
    limits.spend(sum(1 + (len(part.ports) >> 6) for part in op.parts))
    each = [needs[part.routine] + part.ports.count(ops.ANCILLA) for part in op.parts]
    return sum(each) if isinstance(op, ops.DisjointGroup) else max(each, default=0)


def _lifted_body(
    routine: Routine, body: Region, needs: Mapping[str, int], lifted: Mapping[str, Routine]
) -> Region:
    first, builder = routine.qubit_count, CircuitBuilder(body.phase)
    for op, old_wires, span in with_spans(body):
        wires = [wire if wire < first else wire + needs[routine.name] for wire in old_wires]
        if not (need := _need(op, needs)):
            builder.add(op, wires, span)
            continue
        assert isinstance(op, ops.Structural)
        wires[op.qubit_count : op.qubit_count] = range(first, first + need)
        builder.add(_lifted_node(op, needs, lifted), wires, span)
        if isinstance(op, ops.AncillaScope) and op.asserted:
            for wire in range(first, first + op.parts[0].ports.count(ops.ANCILLA)):
                builder.add(ops.Reset(), [wire], Reason.CLEANUP.span(span))
    return builder.region()


def _lifted_node(
    op: ops.Structural, needs: Mapping[str, int], lifted: Mapping[str, Routine]
) -> ops.Structural:
    """The node with the ancillas that it needs as its last qubits."""
    reverses = isinstance(op, ops.Adjoint | ops.Controlled | ops.Power | ops.ComputeUse)
    if reverses and lifted[op.parts[0].routine].kind not in UNITARY_KINDS:
        raise not_proved(f"an asserted scope ends in a reset: unfold the {op.name} node around it")
    first, need = op.qubit_count, _need(op, needs)
    op = relabelled(op, [i if i < first else i + need for i in range(first + op.bit_count)])
    spare = count(first)

    def widened(name: str, ports: tuple[int, ...]) -> tuple[int, ...]:
        pool = spare if isinstance(op, ops.DisjointGroup) else count(first)
        wires = [next(pool) if port == ops.ANCILLA else port for port in ports]
        end = lifted[name].qubit_count - needs[name]
        return (*wires[:end], *(next(pool) for _ in range(needs[name])), *wires[end:])

    parts = tuple(evolve(part, ports=widened(part.routine, part.ports)) for part in op.parts)
    if isinstance(op, ops.AncillaScope):
        return ops.Call(first + need, op.bit_count, parts)
    if isinstance(op, ops.Repeat):
        op = evolve(op, rounds=tuple(widened(parts[0].routine, ports) for ports in op.rounds))
    return evolve(op, qubit_count=first + need, parts=parts)
