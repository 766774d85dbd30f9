"""Lowering to a gate set."""

from typing import Literal

from attrs import field, frozen

import qvouch
from qvouch_passes.lowering.controls import expand_controls
from qvouch_passes.lowering.gate_sets import Lowering
from qvouch_passes.lowering.program import lower_gates, lower_program, relax_toffolis

__all__ = ["PASSES", "Lowering", "expand_controls", "lower", "lower_gates"]


def _standard_names(_options: object, _field: object, names: tuple[str, ...]) -> None:
    for name in names:
        if name == "pi" or name not in qvouch.gates.__all__:
            raise ValueError(f"{name!r} is not a standard gate")


@frozen
class LowerOptions:
    gate_set: tuple[str, ...] = field(
        default=(),
        validator=_standard_names,
        metadata={"help": "the gates to lower to, in place of the run's gate set"},
    )
    default_gate_set: tuple[str, ...] = field(
        default=(),
        validator=_standard_names,
        metadata={"help": "the gates to lower to if the run has no gate set"},
    )
    ancillas: Literal["none", "borrow", "clean"] = field(
        default="borrow",
        metadata={"help": "what a gate with many controls uses: its own qubits, idle or new ones"},
    )


@qvouch.program_pass("lower", options=LowerOptions)
def lower(editor: qvouch.ProgramEditor, options: LowerOptions) -> None:
    """Leaves only the gates of the gate set. Without one, it does nothing."""
    names = options.gate_set or editor.gate_set or options.default_gate_set
    if not names:
        return
    lowering = Lowering(names)
    lower_program(editor, lowering, options.ancillas)
    if not lowering.has("rz") and not lowering.one_qubit.is_continuous:
        from qvouch_passes.clifford_t.approximation import approximate_rotations

        approximate_rotations(editor, lowering)


@frozen
class RelativePhaseOptions:
    always: bool = field(
        default=True, metadata={"help": "if false, it acts only when the gate set lacks ccx"}
    )


@qvouch.program_pass("relative-phase-toffolis", options=RelativePhaseOptions)
def relative_phase_toffolis(editor: qvouch.ProgramEditor, options: RelativePhaseOptions) -> None:
    """Gives the Toffolis of a compute/use their relative-phase form, with half the cx gates."""
    if options.always or not Lowering(editor.gate_set).has("ccx"):
        relax_toffolis(editor)


PASSES = [lower, relative_phase_toffolis]
