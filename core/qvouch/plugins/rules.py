"""Rewrite rules, written as the equations that they are."""

import sys
from collections.abc import Iterable, Sequence
from functools import cached_property

from qvouch.check.claims import only_gates
from qvouch.check.evidence import Equation
from qvouch.check.obligations import MAX_QUBITS
from qvouch.errors import InputError, Rejected
from qvouch.ir.angle import Angle
from qvouch.ir.circuit import Circuit
from qvouch.ir.identity import digest
from qvouch.ir.ops import Op
from qvouch.plugins import explaining
from qvouch.plugins.editor import Editor
from qvouch.plugins.passes import Pass
from qvouch.plugins.proposing import with_repaired_phase


class Rule:
    """`before` may be replaced by `after`, for all values of the names in their angles.

    Each side is a list of standard gates, as OpenQASM text or a Circuit. `before` is connected,
    and has all the qubits and names of `after`. Unless a side states a `gphase`, the two may
    differ by a global phase. z3 proves a rule when it first matches.
    """

    def __init__(self, name: str, before: str | Circuit, after: str | Circuit) -> None:
        caller = sys._getframe(1)
        self.name = name
        self._place: tuple[str, int | None] = (caller.f_code.co_filename, caller.f_lineno)
        try:
            self.before, self.after = _read(before, after)
            self._check_form()
        except InputError as error:
            cause = f"rule {name!r}: {error.cause}"
            raise InputError(error.code, cause, error.remedy).at(*self._place) from None

    def _check_form(self) -> None:
        if not self.before or not only_gates(self.before, self.after):
            raise _bad_rule("`before` needs a gate, and both sides only standard gates")
        if self.before.width > MAX_QUBITS:
            raise _bad_rule(f"a rule has at most {MAX_QUBITS} qubits")
        reached, pending = {0}, {frozenset(node.wires) for node in self.before}
        while joined := [wires for wires in pending if wires & reached]:
            reached.update(*joined)
            pending.difference_update(joined)
        if pending or self.after.width > self.before.width:
            raise _bad_rule("`before` must be connected, and touch every qubit of `after`")
        bound = self._bind([node.op for node in self.before])
        if bound is None or explaining.sample_values(self.after).keys() - bound.keys():
            raise _bad_rule("each name must follow from one angle of `before`, as in rz(2*a + b)")

    def _bind(self, ops: Sequence[Op]) -> dict[str, Angle] | None:
        """The values that give `before` the angles of these operations, one for each node."""
        patterns = (angle for code in self.before.codes for angle in self.before.table[code].params)
        pairs = list(zip(patterns, (angle for op in ops for angle in op.params), strict=True))
        values: dict[str, Angle] = {}
        for pattern, actual in pairs * 2:
            unknown = pattern.symbols - values.keys()
            for atom, factor in pattern.terms if len(unknown) == 1 else ():
                rest = pattern - Angle(terms=[(atom, factor)])
                if isinstance(atom, str) and atom in unknown and atom not in rest.symbols:
                    values[atom] = (actual - rest.substitute(values)) / factor
        solved = all(p.symbols <= values.keys() and p.substitute(values) == a for p, a in pairs)
        return values if solved else None

    @cached_property
    def _equation(self) -> Equation:
        before = self.before.with_phase(Angle())
        after = self.after.with_phase(self.after.phase - self.before.phase)
        repaired = None if after.phase else with_repaired_phase(before, after)
        return Equation(before, after if repaired is None else repaired)

    def prove(self) -> None:
        """Raises Rejected, with a counterexample if there is one, unless z3 proves the rule."""
        from qvouch.check.solver import proves_equal

        why = "z3 did not prove it"
        try:
            if proves_equal(self._equation):
                return
        except (Rejected, InputError) as error:
            why = error.cause
        names = [f"q{wire}" for wire in range(self.before.width)]
        differ, detail = explaining.comparison(self.before, self.after, names)
        cause = f"the rule {self.name!r} is " + ("wrong" if differ else f"not proved: {why}")
        remedy = "correct the rule" if differ else "check any gphase, or split the rule"
        raise Rejected("WTRN003", cause, remedy, detail=detail).at(*self._place)

    def __repr__(self) -> str:
        return f"<Rule {self.name}>"


def _bad_rule(cause: str) -> InputError:
    return InputError("PLUG010", cause, "rewrite the rule, or make the edit with editor.replace")


def _read(before: str | Circuit, after: str | Circuit) -> tuple[Circuit, Circuit]:
    if isinstance(before, str) and isinstance(after, str):
        from qvouch.formats.qasm import read_patterns

        before, after = read_patterns(before, after)
    if isinstance(before, str) or isinstance(after, str):
        raise _bad_rule("the sides must both be text or both be circuits")
    order = {w: place for place, w in enumerate(dict.fromkeys([*before.wires, *after.wires]))}
    first, second = (
        Circuit(side.table, side.codes, [order[wire] for wire in side.wires], None, side.phase)
        for side in (before, after)
    )
    return first, second


def rule_pass(name: str, rules: Iterable[Rule], *, version: str = "1") -> Pass:
    """A pass that calls `editor.apply_rules`."""
    rules = list(rules)

    def run(editor: Editor) -> None:
        editor.apply_rules(rules)

    sides = [[list(side), side.phase] for rule in rules for side in (rule.before, rule.after)]
    names = ", ".join(rule.name for rule in rules[:4]) + ", ..." * (len(rules) > 4)
    return Pass(name, run, f"Applies the rules {names}.", version, source=digest("rules", sides))
