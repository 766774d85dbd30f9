"""Optimization around routing. With a coupling map, these passes join no new pair of qubits."""

from collections.abc import Callable
from contextlib import suppress

from qvouch import Circuit, ProgramEditor
from qvouch_passes.cancel import cancel
from qvouch_passes.numeric import resynthesize_one_qubit_runs, resynthesize_two_qubit_blocks
from qvouch_passes.optimizer import AnnealOptions, anneal
from qvouch_passes.optimizer.annealing import Annealer
from qvouch_passes.routing.circuits import link_count, renumbered
from qvouch_passes.surveying import body_of

TRIAL_STEPS, TRIAL_SWEEPS = 100_000, 100
# A smaller gain is within the noise of the estimates, and annealing after routing finds it too.
CLEAR_GAIN = 0.9
POLISHING = AnnealOptions(visits=200_000, max_sweeps=200)


class _NoBetter(Exception):
    """Leaves the editor's block, so that its edits are not kept."""


def shrink_for_routing(editor: ProgramEditor, swap_cost: Callable[[Circuit], int]) -> None:
    """Annealing removes gates but scatters those of a pair, so it stays only if that pays."""
    editor.run(cancel)
    root = editor.program.main
    before = body_of(root)
    with suppress(_NoBetter), editor.edit(root.name) as inner:
        Annealer(editor, TRIAL_STEPS, TRIAL_SWEEPS).improve_routine(inner)
        view = inner.view()
        after = renumbered(view.circuit, view.wires)
        links = link_count(after), link_count(before)
        if links[0] > CLEAR_GAIN * links[1]:
            raise _NoBetter
        if links[0] + swap_cost(after) > CLEAR_GAIN * (links[1] + swap_cost(before)):
            raise _NoBetter


def polish(editor: ProgramEditor) -> None:
    """Merges the swaps with the gates around them."""
    editor.run(anneal, POLISHING)
    if editor.error_left:
        editor.run(resynthesize_two_qubit_blocks)
        editor.run(resynthesize_one_qubit_runs)
