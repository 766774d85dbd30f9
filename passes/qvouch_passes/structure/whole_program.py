"""Passes that each apply a rule about the whole program."""

from contextlib import suppress

import qvouch
from qvouch import Editor, Node, ProgramEditor, ops
from qvouch_passes.lowering.unfolding import push_modifier
from qvouch_passes.structure.sweeping import MAX_SWEEPS, structural_ops, sweep
from qvouch_passes.surveying import has_any


@qvouch.program_pass("lift-ancillas")
def lift_ancillas(editor: ProgramEditor) -> None:
    """Gives the root one register for all ancilla scopes, so that their bodies can be optimized."""
    if not has_any(editor, ops.AncillaScope):
        return
    asserting: set[str] = set()

    def step(inner: Editor, node: Node) -> bool:
        return node.op.parts[0].routine in asserting and push_modifier(inner, node)

    # An asserted scope will end in a reset, which cannot be controlled or inverted.
    for _ in range(2 * MAX_SWEEPS):
        asserting.clear()
        for routine, op in reversed(list(structural_ops(editor))):
            is_asserted = isinstance(op, ops.AncillaScope) and op.asserted
            if is_asserted or any(part.routine in asserting for part in op.parts):
                asserting.add(routine.name)
        if not asserting or not sweep(
            editor, step, "controlled", "adjoint", "power", "compute_use"
        ):
            break
    editor.apply("lift-ancillas")


def _try(editor: ProgramEditor, rule: str, **arguments: bool) -> None:
    with suppress(qvouch.Rejected):
        editor.apply(rule, **arguments)


@qvouch.program_pass("drop-diagonals")
def drop_diagonals(editor: ProgramEditor) -> None:
    """Removes diagonal gates before measurements and on inputs. Needs --require basis or weaker."""
    if editor.require not in ("exact", "global-phase"):
        _try(editor, "drop-diagonals")


@qvouch.program_pass("known-zeros")
def known_zeros(editor: ProgramEditor) -> None:
    """Removes gates on qubits that were just reset, under --require basis. Under distribution,
    also those on the zeros at the start, and those that no measurement sees."""
    if editor.require in ("distribution", "resource-only"):
        _try(editor, "known-values")
        _try(editor, "drop-unobserved")
    if editor.require not in ("exact", "global-phase"):
        _try(editor, "known-values", from_zero=False)
