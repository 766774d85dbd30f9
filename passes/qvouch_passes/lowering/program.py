"""The stages that bring a whole program into a gate set."""

from functools import cache
from typing import NoReturn

import qvouch
from qvouch import Circuit, Editor, Node, ProgramEditor, Reason, Routine, ops
from qvouch_passes.lowering import controls, unfolding
from qvouch_passes.lowering.gate_sets import Lowering
from qvouch_passes.lowering.recipes import controlled_u
from qvouch_passes.lowering.unfolding import exhaust
from qvouch_passes.surveying import has_any

_MODIFIERS = (ops.Controlled, ops.Adjoint)


def relax_toffolis(editor: ProgramEditor) -> None:
    """Makes the Toffolis of each compute relative-phase ones, where the use cannot tell."""
    with_toffolis: set[str] = set()

    def has_toffolis(op: ops.Op) -> bool:
        return op.name in ("ccx", "c3x") or any(p.routine in with_toffolis for p in op.parts)

    def wanted(op: ops.Op) -> bool:
        return isinstance(op, ops.ComputeUse) and op.parts[0].routine in with_toffolis

    for name, routine in editor.program.routines.items():
        if any(map(has_toffolis, routine.ops)):
            with_toffolis.add(name)
        if any(map(wanted, routine.ops)):
            with editor.edit(name) as inner:
                for node in inner.nodes("compute_use"):
                    if wanted(node.op):
                        inner.try_apply("relative-phase", [node])


@cache
def _controlled_u_rule(name: str) -> qvouch.Rule:
    angles = [qvouch.Angle.symbol(symbol) for symbol in "abcd"[: 3 + (name == "cu")]]
    after = controlled_u(*(*angles, qvouch.Angle())[:4])
    return qvouch.Rule(
        f"lower-{name}", Circuit.of([ops.Gate(name, angles).on(0, 1)]), Circuit.of(after)
    )


def lower_gates(editor: Editor, lowering: Lowering, program: qvouch.Program | None = None) -> None:
    """Each distinct gate is proved once, and then replaced everywhere at the speed of C.

    The program, if it is given, places an error at its line.
    """
    groups = editor.nodes_by_op()
    if names := sorted({op.name for op in groups if lowering.needs_solver(op.name)}):
        editor.apply_rules(map(_controlled_u_rule, names))
        groups = editor.nodes_by_op()
    for op, nodes in groups.items():
        if isinstance(op, ops.Gate) and not lowering.has(op.name):
            try:
                lowered = lowering.gate(op)
            except qvouch.InputError as error:
                (span,) = editor.window(nodes[:1]).spans
                raise error if program is None else program.locate(error, span) from None
            if lowered.table != (op,) or len(lowered) != 1:
                editor.replace_many(nodes, lowered, reason=Reason.TARGET_DECOMPOSITION)


def _has_foreign_gate(routine: Routine, lowering: Lowering) -> bool:
    return any(isinstance(op, ops.Gate) and not lowering.has(op.name) for op in routine.ops)


def refuse(
    editor: ProgramEditor, routine: Routine, op: ops.Op, error: qvouch.InputError
) -> NoReturn:
    """Raises the error at the line of the operation's first use."""
    assert routine.body is not None
    first = routine.body.codes.tolist().index(routine.body.table.index(op))
    raise editor.program.locate(error, routine.body.spans[first])


def _refuse_what_is_left(editor: ProgramEditor, lowering: Lowering, *kinds: type[ops.Op]) -> None:
    routines = editor.program.routines
    for routine in routines.values():
        for op in routine.ops:
            opaque = [part.routine for part in op.parts if routines[part.routine].body is None]
            if opaque and not lowering.has(opaque[0]):
                cause = f"{opaque[0]} is opaque, so nothing is known of what it does"
                remedy = "give it a definition, or leave out the gate set"
            elif isinstance(op, kinds):
                cause = f"no exact circuit is known for this {op.name} node"
                remedy = "write it as gates or, for a power, take it of gates that commute"
            else:
                continue
            refuse(editor, routine, op, lowering.refusal(None, cause, remedy))


def _lift_ancillas(editor: ProgramEditor) -> None:
    if has_any(editor, ops.AncillaScope):
        editor.apply("lift-ancillas")


def _remove_structure(editor: ProgramEditor, lowering: Lowering, ancillas: str) -> None:
    _refuse_what_is_left(editor, lowering)
    _lift_ancillas(editor)
    unfolding.remove_powers(editor)
    _refuse_what_is_left(editor, lowering, ops.Power)
    if ancillas == "clean":

        def wanted(op: ops.Op) -> bool:
            return isinstance(op, _MODIFIERS) or (
                controls.is_wide(op) and not lowering.has(op.name)
            )

        exhaust(editor, wanted, controls.gather_controls)
    exhaust(editor, lambda op: isinstance(op, _MODIFIERS), unfolding.push_modifier)
    if not lowering.has("ccx"):
        relax_toffolis(editor)
    _lift_ancillas(editor)
    while has_any(editor, ops.ComputeUse):
        exhaust(editor, lambda op: isinstance(op, ops.ComputeUse), _call_in_turn)
        exhaust(editor, lambda op: isinstance(op, _MODIFIERS), unfolding.push_modifier)
    unfolding.inline_calls(editor)
    if not lowering.one_qubit.is_continuous:
        exhaust(editor, unfolding.passes_numbers, unfolding.fill_in_angles)


def _call_in_turn(editor: Editor, node: Node) -> bool:
    editor.apply("inline", [node], keep_calls=True)
    return True


def lower_program(editor: ProgramEditor, lowering: Lowering, ancillas: str = "borrow") -> None:
    """Exact. What is left outside the set is `rz`, and that only if the set has no rotation."""
    routines = editor.program.routines.values()
    if any(op.parts or controls.is_wide(op) for each in routines for op in each.ops):
        _remove_structure(editor, lowering, ancillas)
    for name, routine in editor.program.routines.items():
        if controls.needs_expanding(routine):
            with editor.edit(name) as inner:
                controls.expand_controls(inner, lowering, borrow=ancillas != "none")
    _refuse_what_is_left(editor, lowering, *_MODIFIERS)
    for name, routine in editor.program.routines.items():
        if _has_foreign_gate(routine, lowering):
            with editor.edit(name) as inner:
                lower_gates(inner, lowering, editor.program)
