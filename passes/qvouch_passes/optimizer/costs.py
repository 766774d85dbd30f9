"""What a block costs once it is in the run's gate set, and the gates to write it in."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cache
from typing import NamedTuple, cast

from qvouch import Circuit
from qvouch.ops import Gate, Op
from qvouch_passes._optimizer import lib
from qvouch_passes.lowering import Lowering
from qvouch_passes.optimizer.commuting import depth
from qvouch_passes.optimizer.network import Alphabet, Model
from qvouch_passes.optimizer.recipes import Step, recipe
from qvouch_passes.optimizer.rotations import allowed_names
from qvouch_passes.optimizer.spelling import SPELLABLE

# Roughly what a rotation comes to when a discrete gate set has to approximate it.
_APPROXIMATED_GATES, _APPROXIMATED_T = 250, 100
# The annealer's heats are tuned to this weight of a two-qubit gate.
_LINK_WEIGHT = 5
_SINGLE_WEIGHTS = {"two-qubit": 1, "depth": 2}


class Cost(NamedTuple):
    gates: int = 0
    two_qubit: int = 0
    t_count: int = 0
    depth: int = 0

    def ranked(self, objective: str, original: Cost) -> tuple[int, ...]:
        """Lower is better. Fewer gates are never bought with more two-qubit gates than before."""
        first = {"two-qubit": self.two_qubit, "t": self.t_count, "depth": self.depth}
        return (first.get(objective, self.two_qubit > original.two_qubit), *self)


def _t_count(gate: Op) -> int:
    """Whatever their axis, so that writing `h t h` as one rx is no gain."""
    if gate.qubit_count > 1 or not gate.params:
        return gate.name in ("t", "tdg")
    return sum(angle.is_pi_multiple and angle.pi.denominator == 4 for angle in gate.params)


@cache
def _cx_steps(link: Gate) -> tuple[Step, ...]:
    steps: list[Step] = []
    for op, wires in Lowering({link.name, "h", "s", "sdg", "x", "z"}).gate(Gate("cx")):
        for step in recipe(Gate("cx") if op == link else cast(Gate, op)):
            steps.append(step._replace(a=wires[step.a], b=wires[step.b]))
    assert sum(step.kind == lib.QO_CX for step in steps) == 1
    return tuple(steps)


class Pricing:
    """Prices and alphabets for one gate set, or for none, and one objective."""

    def __init__(self, gate_set: frozenset[str] | None, objective: str) -> None:
        self.gate_set, self.objective = gate_set, objective
        self.lowering = Lowering(gate_set)
        self._prices: dict[Hashable, Cost] = {}

    def is_searchable(self, op: Op) -> bool:
        """Larger gates that may stay are cheaper whole, so the search leaves them alone."""
        if not isinstance(op, Gate):
            return False
        return op.qubit_count == 1 or op.name in ("cx", "cz", "ecr") or not self._has(op)

    def _has(self, op: Op) -> bool:
        return self.lowering.has(op.name)

    def _price(self, op: Op) -> Cost:
        if self._has(op):
            return Cost(1, op.qubit_count == 2, _t_count(op))
        parts = self.lowering.gate(cast(Gate, op)).counts
        left_over = sum(count for part, count in parts.items() if not self._has(part))
        gates, two_qubit, t_count, _ = self._total({p: n for p, n in parts.items() if self._has(p)})
        gates += left_over * _APPROXIMATED_GATES
        return Cost(gates, two_qubit, t_count + left_over * _APPROXIMATED_T)

    def _total(self, counts: dict[Op, int]) -> Cost:
        gates = two_qubit = t_count = 0
        for op, count in counts.items():
            # One price serves for all angles that are no multiple of pi.
            kind = (op.name, *(angle if angle.is_pi_multiple else None for angle in op.params))
            if kind not in self._prices:
                self._prices[kind] = self._price(op)
            price = self._prices[kind]
            gates += count * price.gates
            two_qubit += count * price.two_qubit
            t_count += count * price.t_count
        return Cost(gates, two_qubit, t_count)

    def cost(self, circuit: Circuit) -> Cost:
        """Raises InputError if the gate set cannot express it. Depth is 0 unless it is the cost."""
        cost = self._total(dict(circuit.counts))
        if self.objective != "depth":
            return cost
        is_native = all(map(self._has, circuit.counts))
        return cost._replace(depth=depth(circuit if is_native else self.lowering.circuit(circuit)))

    def alphabet(self, circuit: Circuit) -> Alphabet:
        """The gates to write a block in. Of several two-qubit gates, it takes the block's own."""
        allowed = allowed_names(self.gate_set, circuit)
        if self.gate_set is None:
            # A circuit of Clifford and T gates stays one, and one with u2 may have u3.
            allowed -= {"rx", "ry", "y"}.difference(op.name for op in circuit.table)
            allowed |= {"u3"} if "u2" in allowed else set()
        links = [Gate(name) for name in ("cx", "cz", "ecr") if name in allowed] or [Gate("cx")]
        link = max(links, key=lambda gate: circuit.counts.get(gate, 0))
        return Alphabet(allowed & SPELLABLE, link, _cx_steps(link))

    def model(self, alphabet: Alphabet) -> Model:
        fused = bool(alphabet.names & {"u3", "u"}) or "h" not in alphabet.names
        single_weight = _SINGLE_WEIGHTS.get(self.objective, 2 if fused else 4)
        is_cz = alphabet.link.name == "cz"
        return Model(_LINK_WEIGHT, single_weight, fused, is_cz, self.objective == "depth")
