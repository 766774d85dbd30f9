"""The stages of fitting, in order. Each leaves alone a program that does not need it."""

from collections.abc import Iterable

from attrs import evolve

from qvouch import ProgramEditor, Root, Routine, ops
from qvouch_passes.fitting import conditions, forms, gates, names, structure
from qvouch_passes.surveying import has_any


def fit(editor: ProgramEditor, version: int, keep: Iterable[str] | None) -> None:
    allowed = gates.allowed_gates(editor, version, keep)
    if has_any(editor, ops.AncillaScope):
        editor.apply("lift-ancillas")
    erase_declarations(editor)
    if has_any(editor, ops.Structural):
        structure.lower_structure(editor, version)
    if version == 3:
        gates.spell_out_phases(editor)
    gates.lower_foreign_gates(editor, allowed)
    if version == 2:
        gates.remove_phases(editor, allowed)
    names.fit_names(editor, version)
    if version == 2 and has_any(editor, ops.Conditional):
        conditions.fit_conditions(editor)
    if has_any(editor, ops.Structural):
        forms.unwrap_calls(editor)
        forms.normalize(editor)
        while version == 3 and structure.settle_loops(editor):
            forms.normalize(editor)
    erase_declarations(editor)


def erase_declarations(editor: ProgramEditor) -> None:
    """The text keeps only what a routine's body implies."""
    program = editor.program

    def declares(routine: Routine) -> bool:
        ports = [evolve(port, mode="borrow") for port in routine.ports]
        given = (routine.name, ports, routine.body, program.routines, routine.params, routine.span)
        return routine != Routine.inferred(*given) or bool(routine.effects & {"prepare", "discard"})

    plain_roots = all(root == Root(root.routine) for root in program.roots)
    if not plain_roots or any(map(declares, program.routines.values())):
        editor.apply("erase-declarations")
