"""Applies another compiler's pass window by window, and keeps each result that is proved."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

import qvouch
from qvouch import Angle, Circuit, Editor, ProgramEditor, Window, ops
from qvouch.gates import pi

# A float this close to a simpler angle is proposed as that angle. The checker has the last word.
_DIGITS = 10
_FINEST_PI_FRACTION = 2**12 * 3
_SHORT_DECIMAL = 10**7
_MOST_NUMERIC_QUBITS = 6


class Step(NamedTuple):
    label: str
    run: Callable[[Circuit], Circuit]
    takes: Callable[[ops.Op], bool]


def apply_everywhere(editor: ProgramEditor, step: Step, max_gates: int, max_qubits: int) -> None:
    sweep = _Sweep(step)
    editor.run(qvouch.Pass(step.label, lambda inner: sweep.routine(inner, max_gates, max_qubits)))
    counts = sweep.counts
    if sweep.errors and counts["failed"] == counts.total():
        cause = f"{step.label} failed on every window: {sweep.errors[0]}"
        raise qvouch.InputError("INTR006", cause, "give it gates that it accepts: lower them first")
    text = f"{step.label}: {counts['proved']} windows proved and kept, {counts['same']} unchanged"
    text += f", {counts['unproved']} not proved and left as they were"
    if counts["retried"]:
        text += f" ({counts['retried']} wider ones were not proved whole, and were cut up)"
    if counts["failed"]:
        text += f", {counts['failed']} left because it raised {sweep.errors[0]}"
    editor.note(f"{text}.")


class _Sweep:
    def __init__(self, step: Step) -> None:
        self.step = step
        self.counts: Counter[str] = Counter()
        self.errors: list[str] = []
        self._results: dict[Circuit, Circuit | None] = {}

    def routine(self, editor: Editor, max_gates: int, max_qubits: int) -> None:
        again: set[int] = set()
        for block in editor.blocks(where=self.step.takes):
            for window in _pieces(editor, block, max_gates):
                numbers, is_wide = set(window.nodes.numbers), len(window.wires) > max_qubits
                outcome = self._attempt(editor, window)
                if outcome == "unproved" and is_wide:
                    again |= numbers
                    outcome = "retried"
                self.counts[outcome] += 1
        for block in editor.blocks(max_qubits, self.step.takes) if again else ():
            if not again.isdisjoint(block.nodes.numbers):
                for window in _pieces(editor, block, max_gates):
                    self.counts[self._attempt(editor, window)] += 1

    def _result(self, before: Circuit) -> Circuit | None:
        if before not in self._results:
            try:
                self._results[before] = self.step.run(before)
            except Exception as error:  # the other tool's code, which may raise anything
                self._results[before] = None
                self.errors.append(f"{type(error).__name__}: {error!s:.200}")
        return self._results[before]

    def _attempt(self, editor: Editor, window: Window) -> str:
        before = window.circuit
        after = None if editor.interrupted else self._result(before)
        if after is None:
            return "same" if editor.interrupted else "failed"
        if after.width > before.width or not all(isinstance(op, ops.Gate) for op in after.table):
            return "unproved"
        exact = _with_exact_angles(after, before)
        if _in_order(exact) == _in_order(before):
            return "same"
        attempts = [(exact, "frame"), (exact, "phase-polynomial")]
        if editor.error_left and before.width <= _MOST_NUMERIC_QUBITS:
            attempts.append((after, "numeric"))
        # One window may not use up what the others need.
        share = editor.error_left * min(Fraction(2 * len(before), max(len(editor), 1)), Fraction(1))
        proved = any(
            editor.try_replace(window, circuit, evidence=evidence, max_error=share)
            for circuit, evidence in attempts
        )
        return "proved" if proved else "unproved"


def _pieces(editor: Editor, block: Window, size: int) -> Iterator[Window]:
    """Consecutive nodes of a convex block's topological order are convex too."""
    numbers = list(block.nodes.numbers)
    for start in range(0, len(numbers), size):
        yield editor.window(numbers[start : start + size])


def _in_order(circuit: Circuit) -> Circuit:
    builder = qvouch.CircuitBuilder()
    builder.extend(circuit.with_phase(Angle()))
    return builder.region()


def _residue(value: float) -> float:
    return round(value % (math.pi / 4), _DIGITS)


def _with_exact_angles(after: Circuit, before: Circuit) -> Circuit:
    """Guesses the exact angles that were rounded to floats. The checker repairs the phase."""
    given = (Angle(a.pi, a.rational) for op in before.table for a in op.params)
    known = {_residue(float(b)): b for a in given for b in (a, -a, a / 2, a / -2) if b.rational}

    def exact(angle: Angle) -> Angle:
        constant = Angle(angle.pi, angle.rational)
        value = float(constant)
        guesses = [pi * Fraction(round(value / math.pi * _FINEST_PI_FRACTION), _FINEST_PI_FRACTION)]
        if (base := known.get(_residue(value))) is not None:
            guesses.append(base + pi * Fraction(round((value - float(base)) / math.pi * 4), 4))
        for quarters in sorted(range(-8, 9), key=abs):
            rest = Fraction(
                round((value - quarters * math.pi / 2) * _SHORT_DECIMAL), _SHORT_DECIMAL
            )
            guesses.append(Angle(Fraction(quarters, 2), rest))
        close = (guess for guess in guesses if abs(float(guess) - value) < 10.0**-_DIGITS / 100)
        return angle - constant + next(close, constant)

    return after.with_phase(Angle()).map_ops(lambda op: ops.Gate(op.name, map(exact, op.params)))
