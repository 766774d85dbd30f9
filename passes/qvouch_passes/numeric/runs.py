"""Rebuilds each run of one-qubit gates."""

from array import array
from collections.abc import Sequence
from itertools import chain

from qvouch import Circuit, CircuitBuilder, Editor, InputError
from qvouch.ops import Gate
from qvouch_passes.lowering import Lowering
from qvouch_passes.numeric import budget
from qvouch_passes.numeric.angles import is_numeric
from qvouch_passes.numeric.euler import euler_gate, run_matrix

# A longer run is past what is worth planning exactly.
_MAX_EXACT = 32
_LARGE = 5000
# A step has a fixed cost, so among this many kinds of run, those that occur once share steps.
_MANY_KINDS, _RUNS_IN_A_STEP = 256, 64


def _runs(editor: Editor) -> dict[tuple[Gate, ...], list[list[int]]]:
    """The nodes of each maximal run of two or more gates, grouped by what the run holds."""
    view = editor.view()
    table = view.circuit.table
    arities = [op.qubit_count + op.bit_count for op in table]
    singles = [isinstance(op, Gate) and op.qubit_count == 1 for op in table]
    runs: list[list[int]] = []
    open_runs: dict[int, list[int]] = {}
    codes, wires, start = view.circuit.codes, view.circuit.wires, 0
    for index, code in enumerate(codes):
        if not singles[code]:
            for wire in wires[start : start + arities[code]]:
                open_runs.pop(wire, None)
        elif (run := open_runs.get(wires[start])) is None:
            open_runs[wires[start]] = [index]
        else:
            run.append(index)
            runs += [run] * (len(run) == 2)
        start += arities[code]
    alike: dict[tuple[int, ...], list[list[int]]] = {}
    numbers = view.nodes.numbers
    for run in runs:
        alike.setdefault(tuple(codes[i] for i in run), []).append([numbers[i] for i in run])
    gates = {code: op for code, op in enumerate(table) if isinstance(op, Gate)}
    return {tuple(gates[code] for code in key): rows for key, rows in alike.items()}


def _exact(gates: Sequence[Gate], lowering: Lowering) -> Circuit | None:
    if len(gates) > _MAX_EXACT:
        return None
    try:
        made = lowering.fused(gate.on(0) for gate in gates)
    except InputError:
        return None
    is_native = all(lowering.has(op.name) for op in made.table)
    return made if is_native and len(made) < len(gates) else None


def _is_worth_a_look(editor: Editor) -> bool:
    lowering = Lowering(editor.gate_set)
    if editor.cost == "t" and (lowering.has("u3") or lowering.has("u")):
        return False  # a general gate would only hide T gates from the count
    if not budget.is_clifford_t(editor.routine.ops):
        return True
    # With h and rz at hand, cancelling and merging leave next to nothing to gain exactly.
    is_large = len(editor) > _LARGE and lowering.has("h") and not editor.error_left
    return editor.gate_set is not None and not is_large


def _round(
    editor: Editor, rows: list[list[int]], made: Circuit, allowance: budget.Allowance
) -> None:
    """Takes from `rows` the runs that it replaces."""
    while rows and allowance:
        window = editor.window(rows[-1])
        if not editor.try_replace(window, made, evidence="numeric", max_error=allowance.max_error):
            return
        rows.pop()


def _replace_together(editor: Editor, runs: Sequence[tuple[list[int], Circuit]]) -> None:
    """Maximal runs never touch, so each is a wire of its own in their window."""
    window, builder = editor.window([node for row, _ in runs for node in row]), CircuitBuilder()
    for wire, (_, made) in enumerate(runs):
        builder.extend(made, [wire])
    if not editor.try_replace(window, builder.circuit(), evidence="frame"):
        for row, made in runs:
            editor.replace(editor.window(row), made)


def resynthesize_runs(editor: Editor) -> None:
    if not _is_worth_a_look(editor):
        return
    lowering, alike = budget.lowering_for(editor), _runs(editor)
    may_round = budget.may_round(editor)
    allowance = budget.Allowance(editor, sum(map(len, alike.values())))
    # So wide a step cannot be proved with its phase.
    shares_steps = len(alike) > _MANY_KINDS and not editor.exact
    lone: list[tuple[list[int], Circuit]] = []
    for gates, rows in alike.items():
        if budget.stays_as_written(editor, gates):
            continue
        exact = _exact(gates, lowering)
        if may_round and all(map(is_numeric, gates)) and (exact is None or len(exact) > 1):
            rounded = lowering.fused([euler_gate(run_matrix(gates), allowance.tolerance).on(0)])
            if len(rounded) < len(gates if exact is None else exact):
                _round(editor, rows, rounded, allowance)
                if not editor.error_left:
                    budget.hint(editor)
                    may_round = False
        if exact is not None and shares_steps and len(rows) == 1:
            lone.append((rows[0], exact))
        elif exact is not None and rows:
            editor.replace_many(array("i", chain.from_iterable(rows)), exact, size=len(gates))
    for start in range(0, len(lone), _RUNS_IN_A_STEP):
        _replace_together(editor, lone[start : start + _RUNS_IN_A_STEP])
