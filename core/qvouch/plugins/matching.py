"""Applying rules. C finds the matches, and checks and splices each use of a proved instance."""

from array import array
from collections.abc import Sequence
from typing import Any

from attrs import evolve

from qvouch._kernels import lib
from qvouch.check.workspace import SpliceRefused, accepted
from qvouch.ir.circuit import Circuit, ints, zeros
from qvouch.plugins.proposing import guess_sources
from qvouch.plugins.rules import Rule
from qvouch.plugins.splicing import Splicer

NO_CLAIM = -1
# Odd, so that a rule which undoes itself is left applied.
SAME_SIZE_SWEEPS = 7


class _Matcher:
    def __init__(self, splicer: Splicer, rule: Rule) -> None:
        self.splicer, self.workspace, self.rule = splicer, splicer.workspace, rule
        before = rule.before
        by_name = {op.name: op for op in before.table}
        self.kinds = {name: kind for kind, name in enumerate(by_name)}
        codes = [self.kinds[before.table[code].name] for code in before.codes]
        self.pattern = Circuit(by_name.values(), codes, before.wires)
        # The claim for each row of codes that has been seen.
        self.claims: dict[bytes, int] = {}

    def _first_use(self, nodes: Any, codes: Sequence[int]) -> int | None:
        """The new claim; NO_CLAIM if the angles do not fit; None if only this place does not."""
        rule, workspace = self.rule, self.workspace
        bindings = rule._bind([workspace.ops[code] for code in codes])
        if bindings is None:
            return NO_CLAIM
        try:
            workspace.cut(nodes, len(nodes), 0)
            if workspace.window_circuit().wires != rule.before.wires:
                return None
            rule.prove()
            equation = rule._equation
            sources = guess_sources(equation.before, equation.after)
            claim = self.splicer.claim(rule.before, equation.after.substitute(bindings), sources)
            claim = evolve(
                claim, evidence="rule", name=rule.name, equation=equation, bindings=bindings
            )
            return self.splicer.first_use(claim, nodes)
        except SpliceRefused:
            return None

    def sweep(self) -> int:
        graph, size = self.workspace.graph, len(self.pattern)
        kinds = [self.kinds.get(op.name, -1) for op in self.workspace.ops]
        if not set(kinds) >= set(self.kinds.values()):
            return 0
        limit = lib.qv_live_nodes(graph)
        nodes, codes = zeros(limit * size), zeros(limit * size)
        outputs = (ints(nodes), ints(codes), limit)
        rows = accepted(lib.qv_match(graph, self.pattern._native, kinds, len(kinds), *outputs))
        batch, steps = array("i"), 0

        def flush(end: int) -> int:
            first = ints(nodes) + (end - len(batch)) * size
            spliced = accepted(lib.qv_splice_rows(graph, ints(batch[:]), len(batch), first, size))
            del batch[:]
            return spliced

        for row in range(rows):
            row_codes = codes[row * size : (row + 1) * size]
            claim = self.claims.get(row_codes.tobytes())
            if claim is not None:
                batch.append(claim)
                continue
            steps += flush(row)
            row_nodes = nodes[row * size : (row + 1) * size].tolist()
            if all(lib.qv_code(graph, node) >= 0 for node in row_nodes):
                claim = self._first_use(row_nodes, row_codes)
            if claim is not None:
                self.claims[row_codes.tobytes()] = claim
                steps += claim != NO_CLAIM
        return steps + flush(rows)


def apply_rules(splicer: Splicer, rules: Sequence[Rule]) -> int:
    matchers = [_Matcher(splicer, rule) for rule in rules]
    shrinking = [m for m in matchers if len(m.rule.after) < len(m.rule.before)]

    def shrink() -> int:
        total = 0
        while steps := sum(matcher.sweep() for matcher in shrinking):
            total += steps
        return total

    total = shrink()
    for matcher in matchers:
        # A sweep moves gates past one neighbour. A rule that matches its own result may go on for
        # ever, and one that adds gates would then double the circuit each time.
        growth = len(matcher.rule.after) - len(matcher.rule.before)
        for _ in range(0 if growth < 0 else 1 if growth else SAME_SIZE_SWEEPS):
            if not (steps := matcher.sweep()):
                break
            total += steps + shrink()
    return total
