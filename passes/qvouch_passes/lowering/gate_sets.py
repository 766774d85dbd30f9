"""Standard gates in the gates of a set."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

import qvouch
from qvouch import Angle, Circuit, Instruction
from qvouch.ops import Gate
from qvouch_passes.lowering.one_qubit import ZERO, OneQubitGates, Run
from qvouch_passes.lowering.recipes import ENTANGLERS, RECIPES, SHORTCUTS, Recipe

_one_qubit_gates = lru_cache(maxsize=16)(OneQubitGates)


class Lowering:
    """Rewrites gates exactly, phase included. With no gate set, it changes nothing.

    If the set has no continuous rotation, those that it cannot make are left as `rz`.
    """

    def __init__(self, gate_set: Iterable[str] | None) -> None:
        self.names = None if gate_set is None else frozenset(gate_set)
        self._known: dict[Gate, Circuit] = {}

    @property
    def one_qubit(self) -> OneQubitGates:
        return _one_qubit_gates(frozenset({"u3"}) if self.names is None else self.names)

    def has(self, name: str) -> bool:
        return self.names is None or name in self.names

    @property
    def has_any_strength(self) -> bool:
        """Whether one gate of the set makes a two-qubit rotation by any angle."""
        return any(map(self.has, ("rzz", *SHORTCUTS["rzz"])))

    def needs_solver(self, name: str) -> bool:
        """Whether only z3 can prove what the gate becomes. A frame proves all the others."""
        return name in ("cu", "cu3") and not self.has("cu") and not self.has("cu3")

    def can_make(self, name: str) -> bool:
        """Whether the set can make a one-qubit gate without angles exactly."""
        made = self.one_qubit.synthesize(Run([Gate(name)]))
        return made is not None and self._has_all(made[0])

    def gate(self, gate: Gate) -> Circuit:
        """The gate on wires 0, 1 and so on. Raises InputError if the set cannot express it."""
        if gate not in self._known:
            self._known[gate] = self.fused([gate.on(*range(gate.qubit_count))], gate)
        return self._known[gate]

    def circuit(self, instructions: Iterable[Instruction], phase: Angle = ZERO) -> Circuit:
        """Lowers gate by gate, and keeps what is not a gate."""
        builder = qvouch.CircuitBuilder(phase)
        for op, wires in instructions:
            if isinstance(op, Gate) and not self.has(op.name):
                builder.extend(self.gate(op), wires)
            else:
                builder.add(op, wires)
        return builder.circuit()

    def fused(self, recipe: Iterable[Instruction | Angle], source: Gate | None = None) -> Circuit:
        """Lowers standard gates, and writes each run of one-qubit gates in as few as it can."""
        result: list[Instruction] = []
        runs: dict[int, list[Gate]] = {}
        phase = ZERO

        def end_run(qubit: int) -> Angle:
            gates, own_phase = self._run(runs.pop(qubit), source)
            result.extend(gate.on(qubit) for gate in gates)
            return own_phase

        for item in self._expanded(recipe, source):
            if isinstance(item, Angle):
                phase += item
            elif isinstance(item.op, Gate) and len(item.wires) == 1:
                runs.setdefault(item.wires[0], []).append(item.op)
            else:
                phase = sum((end_run(qubit) for qubit in item.wires if qubit in runs), phase)
                result.append(item)
        phase = sum(map(end_run, sorted(runs)), phase)
        return Circuit.of(result, phase)

    def _run(self, gates: list[Gate], source: Gate | None) -> tuple[list[Gate], Angle]:
        is_native = all(self.has(gate.name) for gate in gates)
        if is_native and len(gates) == 1 and not gates[0].params:
            return gates, ZERO
        run = Run(gates)
        if is_native and self.one_qubit.fewest_gates(run) >= len(gates):
            return gates, ZERO
        made = self.one_qubit.synthesize(run)
        if is_native and (made is None or len(made[0]) >= len(gates) or not self._has_all(made[0])):
            return gates, ZERO
        if made is None:
            needed = " ".join(gate.name for gate in gates)
            cause = f"its one-qubit gates cannot make {needed}"
            raise self.refusal(source, cause, "add rz and h, rz and sx, or u3 to the gate set")
        return made

    def _has_all(self, gates: list[Gate]) -> bool:
        return all(self.has(gate.name) for gate in gates)

    def _expanded(
        self, recipe: Iterable[Instruction | Angle], source: Gate | None
    ) -> Iterator[Instruction | Angle]:
        for item in recipe:
            if isinstance(item, Angle) or len(item.wires) == 1 or self.has(item.name):
                yield item
                continue
            for part in self._expanded(self._recipe(item, source), source):
                if isinstance(part, Angle):
                    yield part
                else:
                    yield part.op.on(*(item.wires[wire] for wire in part.wires))

    def _recipe(self, gate: Instruction, source: Gate | None) -> Recipe:
        shortcuts = ENTANGLERS if gate.name == "cx" else SHORTCUTS.get(gate.name, {})
        for name, make in shortcuts.items():
            if self.has(name):
                return make(*gate.params)
        if gate.name == "cx":
            cause = "it has no two-qubit gate that entangles"
            raise self.refusal(source, cause, "add cx, cz, ecr, rxx or rzz to the gate set")
        return RECIPES[gate.name](*gate.params)

    def refusal(self, source: Gate | None, cause: str, remedy: str) -> qvouch.InputError:
        names = ", ".join(sorted(self.names or ()))
        what = "the program" if source is None else describe(source)
        cause = f"the gate set {{{names}}} cannot express {what}: {cause}"
        return qvouch.InputError("LOWR001", cause, remedy)


def describe(gate: Gate) -> str:
    return f"{gate.name}({', '.join(map(str, gate.params))})" if gate.params else gate.name
