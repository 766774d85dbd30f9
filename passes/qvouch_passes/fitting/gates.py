"""Standard gates and global phases."""

from collections.abc import Iterable, Iterator

import qvouch
from qvouch import Angle, Circuit, Instruction, ProgramEditor, Reason, gates, ops
from qvouch.gates import pi
from qvouch_passes.lowering import Lowering, lower_gates
from qvouch_passes.surveying import below

_COMMON = "id x y z h s sdg t tdg rx ry rz u1 u2 u3 cx cy cz ch crz ccx"
# What every reader of a version knows: the original qelib1.inc, and stdgates.inc with modifiers.
_PORTABLE = {
    2: frozenset(f"{_COMMON} cu1 cu3".split()),
    3: frozenset(f"{_COMMON} p sx sxdg u cp crx cry cu csx swap cswap c3x c4x c3sqrtx".split()),
}
# The original qelib1.inc has these under other names.
_OTHER_NAMES = frozenset(("p", "cp", "u"))
# Version 3 has no names for these, so a text in it never had them.
MODIFIED = frozenset(("sxdg", "csx", "c3x", "c4x", "c3sqrtx"))
_EULER_GATES = ("u", "u2", "u3")


def gate_names(editor: ProgramEditor) -> set[str]:
    routines = editor.program.routines.values()
    return {op.name for each in routines for op in each.ops if isinstance(op, ops.Gate)}


def allowed_gates(
    editor: ProgramEditor, version: int, keep: Iterable[str] | None
) -> frozenset[str]:
    kept = gate_names(editor) if keep is None else set(keep)
    if version == 2 and editor.program.format != "qasm2":
        kept -= _OTHER_NAMES | (MODIFIED if editor.program.format == "qasm3" else frozenset())
    return _PORTABLE[version].union(kept, editor.gate_set or ())


def lower_foreign_gates(editor: ProgramEditor, allowed: frozenset[str]) -> None:
    lowering = Lowering(allowed)
    for name, routine in editor.program.routines.items():
        if any(isinstance(op, ops.Gate) and op.name not in allowed for op in routine.ops):
            with editor.edit(name) as inner:
                lower_gates(inner, lowering, editor.program)


def spell_out_phases(editor: ProgramEditor) -> None:
    """Readers of version 3 disagree on the phase of U, u2 and u3, so none stays where it shows."""
    observed = below(editor, lambda op: isinstance(op, ops.Controlled | ops.Power))
    for name, routine in editor.program.routines.items():
        if name in observed and any(op.name in _EULER_GATES for op in routine.ops):
            with editor.edit(name) as inner:
                for op, nodes in inner.nodes_by_op().items():
                    if op.name in _EULER_GATES:
                        theta, phi, lam = (pi / 2, *op.params)[-3:]
                        turns = (gates.rz(lam, 0), gates.ry(theta, 0), gates.rz(phi, 0))
                        rotations = Circuit.of((g for g in turns if g.params[0]), (phi + lam) / 2)
                        inner.replace_many(nodes, rotations, reason=Reason.TARGET_DECOMPOSITION)


def remove_phases(editor: ProgramEditor, allowed: frozenset[str]) -> None:
    """Version 2 has no global phase. One that must stay exact is made of gates."""
    program = editor.program
    phased = [r for r in program.routines.values() if r.body is not None and r.body.phase]
    if phased and editor.require != "exact":
        editor.apply("drop-phase")
        return
    lowering = Lowering(editor.gate_set or allowed)
    for routine in phased:
        assert routine.body is not None
        phase = routine.body.phase
        made = (lowering.circuit(recipe) for recipe in _phase_recipes(phase, routine.qubit_count))
        exact = (c for c in made if not c.phase and all(lowering.has(op.name) for op in c.table))
        circuit = next(exact, None) if routine.qubit_count else None
        if circuit is None:
            cause = f"OpenQASM 2 has no global phase, and no gates here make one of {phase}"
            remedy = "keep it with --format qasm3, or drop it with --require global-phase"
            raise program.locate(qvouch.InputError("QASM008", cause, remedy), routine.span)
        with editor.edit(routine.name) as inner:
            start = inner.window([], [(qubit, None) for qubit in range(circuit.width)])
            inner.replace(start, circuit.with_phase(-phase), reason=Reason.TARGET_DECOMPOSITION)


def _phase_recipes(phase: Angle, qubits: int) -> Iterator[list[Instruction]]:
    """Circuits that are exactly exp(i phase)."""
    yield [gates.u1(phase * 2, 0), gates.rz(phase * -2, 0)]
    yield [gates.x(0), gates.p(phase, 0)] * 2
    eighths = phase.pi * 4 % 8
    if phase.is_pi_multiple and eighths.denominator == 1:
        yield [gates.h(0), gates.s(0)] * 3 * int(eighths)
        quarter = [gates.h(0), gates.x(0), gates.h(0), gates.rz(-pi, 0)]
        if eighths % 2 == 0:
            yield quarter * int(eighths / 2)
        elif qubits > 1:
            # A cz, then its rotations, is an eighth of a turn backwards.
            back = [
                gates.h(1),
                gates.cx(0, 1),
                gates.h(1),
                gates.rz(pi / 2, 0),
                gates.rz(pi / 2, 1),
            ]
            back += [gates.cx(0, 1), gates.rz(-pi / 2, 1), gates.cx(0, 1)]
            yield back + quarter * int((eighths + 1) % 8 / 2)
