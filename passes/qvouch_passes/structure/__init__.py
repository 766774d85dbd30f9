"""Passes that optimize a program's structure without flattening it, all by intrinsic rules."""

from attrs import evolve

import qvouch
from qvouch_passes.lowering import RelativePhaseOptions, relative_phase_toffolis
from qvouch_passes.structure import (
    conjugations,
    constants,
    inlining,
    merging,
    routines,
    whole_program,
)

__all__ = ["PASSES"]


@qvouch.program_pass("simplify-structure", options=inlining.InlineOptions)
def simplify_structure(editor: qvouch.ProgramEditor, options: inlining.InlineOptions) -> None:
    """Runs the structural passes in a good order, ending with `inline`."""
    if len(editor.program.routines) > 1:
        merging.cancel_calls(editor)
        merging.reuse_ancillas(editor)
        merging.merge_computes(editor)
        merging.merge_repeats(editor)
        conjugations.hoist_conjugations(editor)
        conjugations.specialize_controls(editor)
        routines.use_declared_forms(editor)
        relative_phase_toffolis(editor, RelativePhaseOptions(always=False))
        # From here on the form that proves a scope clean is lost, so scopes must go first.
        whole_program.lift_ancillas(editor)
        inlining.inline(editor, evolve(options, max_unrolled=0, controls=False))
        constants.propagate_constants(editor)
        merging.merge_controls(editor)
        routines.cancel_in_routines(editor)
        # Bodies that were inlined or shortened show new conjugations and powers.
        conjugations.hoist_conjugations(editor)
        conjugations.specialize_controls(editor)
        merging.merge_repeats(editor)
        merging.drop_dead_routines(editor)
        inlining.inline(editor, options)
    whole_program.known_zeros(editor)
    whole_program.drop_diagonals(editor)


PASSES = [
    simplify_structure,
    inlining.inline,
    inlining.unroll,
    constants.propagate_constants,
    merging.cancel_calls,
    merging.merge_repeats,
    merging.merge_computes,
    merging.merge_controls,
    merging.reuse_ancillas,
    merging.drop_dead_routines,
    conjugations.hoist_conjugations,
    conjugations.specialize_controls,
    routines.group_disjoint,
    routines.use_declared_forms,
    whole_program.lift_ancillas,
    whole_program.drop_diagonals,
    whole_program.known_zeros,
]
