"""Constant propagation: copies of routines with their angles written in."""

from collections.abc import Mapping
from typing import TypeAlias

from attrs import evolve, frozen

import qvouch
from qvouch import Angle, ProgramEditor, Routine, ops
from qvouch_passes.structure.inlining import count_option
from qvouch_passes.structure.sweeping import structural_ops
from qvouch_passes.surveying import body_of


@frozen
class ConstantOptions:
    max_copies: int = count_option(256, "the most specialized routines to make")
    max_nodes: int = count_option(100_000, "the most nodes in all of those routines")


def _known_angles(op: ops.Structural, part: ops.Invocation, routine: Routine) -> dict[str, Angle]:
    """The parameters that a part can do without: those given numbers, and an unused index."""
    if routine.body is None:
        return {}
    given = zip(routine.params, part.args, strict=False)
    known = {param: angle for param, angle in given if not angle.symbols}
    if isinstance(op, ops.Repeat) and op.indexed:
        angles = [routine.body.phase, *(a for inner in routine.body.table for a in inner.params)]
        if not any(routine.params[-1] in angle.symbols for angle in angles):
            known[routine.params[-1]] = Angle()
    return known


_Copy: TypeAlias = tuple[str, tuple[tuple[str, Angle], ...]]


def _copies_for(op: ops.Op, routines: Mapping[str, Routine]) -> list[_Copy]:
    """For each part, its routine and the angles to write into it."""
    if not isinstance(op, ops.Structural):
        return []
    known = [_known_angles(op, part, routines[part.routine]) for part in op.parts]
    return [(p.routine, tuple(angles.items())) for p, angles in zip(op.parts, known, strict=True)]


def _plan(
    wanted: list[_Copy],
    copies: dict[_Copy, Routine],
    editor: ProgramEditor,
    options: ConstantOptions,
) -> bool:
    """Adds these copies and all that they need in turn, unless that goes over the budget."""
    added: dict[_Copy, Routine] = {}
    size = sum(len(body_of(copy)) for copy in copies.values())
    while wanted:
        name, known = key = wanted.pop()
        if known and key not in copies and key not in added:
            routine = editor.routines[name]
            size += len(body_of(routine))
            if len(copies) + len(added) >= options.max_copies or size > options.max_nodes:
                return False
            assert routine.body is not None
            body = routine.body.substitute(dict(known))
            params = tuple(param for param in routine.params if param not in dict(known))
            added[key] = evolve(routine, params=params, body=body, adjoint=None, controlled=None)
            wanted += [copy for op in body.table for copy in _copies_for(op, editor.routines)]
    copies |= added
    return True


@qvouch.program_pass("propagate-constants", options=ConstantOptions)
def propagate_constants(editor: ProgramEditor, options: ConstantOptions) -> None:
    """Gives a routine that is run with known angles a copy that has them written in."""
    copies: dict[_Copy, Routine] = {}
    pending: list[str] = []
    for routine, op in structural_ops(editor):
        wanted = [copy for copy in _copies_for(op, editor.routines) if copy[1]]
        if wanted and not _plan(wanted, copies, editor, options):
            break
        pending += [routine.name] * (routine.name not in pending[-1:])
    names: dict[_Copy, str] = {}

    def bound(part: ops.Invocation, copy: _Copy) -> ops.Invocation:
        if copy not in copies:
            return part
        if copy not in names:
            names[copy] = editor.define(copies[copy], unique=True).name
            pending.append(names[copy])
        given = zip(editor.routines[part.routine].params, part.args, strict=False)
        args = (angle for param, angle in given if param in copies[copy].params)
        return ops.Invocation(names[copy], args, part.ports)

    # A copy stands for its routine's body as it was, so that body must not change.
    copied = {name for name, _ in copies}
    for name in pending:
        table = body_of(editor.routines[name]).table
        calls = {op: _copies_for(op, editor.routines) for op in table if op.parts}
        if name not in copied and any(c in copies for each in calls.values() for c in each):
            with editor.edit(name) as inner:
                for node in inner.nodes(*{op.name for op in calls}):
                    parts = tuple(map(bound, node.op.parts, calls[node.op]))
                    if parts != node.op.parts:
                        inner.try_apply("rebind", [node], parts=parts)
