"""Questions about the routines of a program, which many passes ask."""

from collections.abc import Callable

from qvouch import Circuit, ProgramEditor, Routine, ops


def body_of(routine: Routine) -> Circuit:
    return Circuit() if routine.body is None else routine.body


def has_any(editor: ProgramEditor, *kinds: type[ops.Op]) -> bool:
    routines = editor.program.routines.values()
    return any(isinstance(op, kinds) for routine in routines for op in routine.ops)


def below(editor: ProgramEditor, chosen: Callable[[ops.Op], bool]) -> set[str]:
    """The routines that the chosen nodes run, at any depth."""
    names: set[str] = set()
    for routine in reversed(list(editor.program.routines.values())):
        for op in routine.ops if routine.references else ():
            if op.parts and (routine.name in names or chosen(op)):
                names.update(part.routine for part in op.parts)
    return names
