"""What the passes that spend the error budget have in common."""

from collections.abc import Iterable

from qvouch import Editor
from qvouch.ops import Op
from qvouch_passes.lowering import Lowering
from qvouch_passes.numeric.angles import NOISE

# A pass spends at most this part of what is left, so that later ones have some too.
PART = 0.5


class Allowance:
    """A pass's part of the budget, for about so many steps."""

    def __init__(self, editor: Editor, steps: int) -> None:
        self._editor = editor
        whole = float(editor.error_left)
        self._floor = whole * (1 - PART)
        # How far a step may move each of its angles.
        self.tolerance = min(max(whole * PART / max(steps, 1) / 8, NOISE), 1e-2)
        # Fixed, so that equal steps share one proof.
        self.max_error = max(16 * self.tolerance, 1e-11)

    def __bool__(self) -> bool:
        return float(self._editor.error_left) > self._floor


def lowering_for(editor: Editor) -> Lowering:
    """With no gate set, new gates are u3 and cx."""
    if editor.gate_set is not None:
        return Lowering(editor.gate_set)
    return Lowering({"u3", "cx"})


def may_round(editor: Editor) -> bool:
    """False where arbitrary angles would cost far more than the gates that they replace."""
    return editor.cost != "t" and lowering_for(editor).one_qubit.is_universal


def is_clifford_t(operations: Iterable[Op]) -> bool:
    """Whether the gates are written with multiples of pi/4, and without general gates."""
    return all(
        op.name not in ("u", "u3", "u2")
        and all(angle.is_pi_multiple and 4 % angle.pi.denominator == 0 for angle in op.params)
        for op in operations
    )


def stays_as_written(editor: Editor, gates: Iterable[Op]) -> bool:
    """Unless a gate set says otherwise, Clifford and T gates do not become u3."""
    return editor.gate_set is None and is_clifford_t(gates)


def hint(editor: Editor) -> None:
    editor.note("With more --error-budget (1e-9 is often enough), this circuit could be smaller.")
