"""Rebuilds each block of gates on two qubits."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from qvouch import Circuit, Editor, InputError, Node, Window
from qvouch.ops import Gate, Op
from qvouch_passes.numeric import budget
from qvouch_passes.numeric.angles import is_numeric

# Without a budget, only this many nodes are looked at for a gain to hint at.
_GLANCE = 3000
# Any block can be made with this many cx gates.
_ENOUGH = 3


def _cores(nodes: Iterable[Node]) -> list[list[Node]]:
    """Two-qubit gates that follow each other on one pair, with only one-qubit gates between."""
    cores: list[list[Node]] = []
    open_cores: dict[int, list[Node]] = {}
    for node in nodes:
        wires = node.wires
        if len(wires) > 2 or not is_numeric(node.op):
            for wire in wires:
                open_cores.pop(wire, None)
        elif len(wires) == 2:
            core = open_cores.get(wires[0])
            if core is None or core is not open_cores.get(wires[1]):
                core = open_cores[wires[0]] = open_cores[wires[1]] = []
                cores.append(core)
            core.append(node)
    return [core for core in cores if len(core) > 1]


def _singles(step: Callable[[Node, int], Node | None], node: Node, wire: int) -> Iterator[Node]:
    while (found := step(node, wire)) is not None and _is_single(found.op):
        yield (node := found)


def _is_single(op: Op) -> bool:
    return op.qubit_count == 1 and is_numeric(op)


def _block(editor: Editor, core: list[Node]) -> Window:
    """The core with the one-qubit gates that are now before, within and after it."""
    nodes = list(core)
    for wire in core[0].wires:
        nodes += _singles(editor.previous, core[0], wire)
        for node in core:
            nodes += _singles(editor.next, node, wire)
    return editor.window(nodes)


class _Rebuilder:
    def __init__(self, editor: Editor, tolerance: float) -> None:
        self.lowering = budget.lowering_for(editor)
        self.tolerance = tolerance
        self.cost = editor.cost
        self._known: dict[Circuit, Circuit | None] = {}

    def rank(self, circuit: Circuit) -> tuple[int, int]:
        entangling = sum(n for op, n in circuit.counts.items() if op.qubit_count == 2)
        return (
            (entangling, len(circuit)) if self.cost == "two-qubit" else (len(circuit), entangling)
        )

    def better(self, block: Circuit, entangling: int) -> Circuit | None:
        if block not in self._known:
            try:
                self._known[block] = self._rebuilt(block, entangling)
            except InputError:  # the gate set has no entangling gate, which `lower` will report
                self._known[block] = None
        return self._known[block]

    def _rebuilt(self, block: Circuit, entangling: int) -> Circuit | None:
        from qvouch_passes.numeric.kak import TwoQubitUnitary

        unitary = TwoQubitUnitary(block.matrix(2), self.tolerance, self.lowering.has_any_strength)
        if unitary.entangler_count >= entangling:
            return None
        made = self.lowering.fused(unitary.instructions())
        return made if self.rank(made) < self.rank(block) else None


def _has_long_block(editor: Editor) -> bool:
    """Whether a glance finds a block that is longer than any two-qubit unitary needs to be."""
    general = Gate("u3", [1, 1, 1])
    longest = _ENOUGH + 2 * (_ENOUGH + 1) * len(budget.lowering_for(editor).gate(general))
    return any(
        len(core) > _ENOUGH and (editor.cost == "two-qubit" or len(_block(editor, core)) > longest)
        for core in _cores(islice(editor.nodes(), _GLANCE))
    )


def resynthesize_pairs(editor: Editor) -> None:
    if not budget.may_round(editor):
        return
    if not editor.error_left:
        if not budget.is_clifford_t(editor.routine.ops) and _has_long_block(editor):
            budget.hint(editor)
        return
    cores = _cores(editor.nodes())
    allowance = budget.Allowance(editor, len(cores))
    rebuilder = _Rebuilder(editor, allowance.tolerance)
    for core in cores:
        window = _block(editor, core)
        if not allowance:
            return
        if budget.stays_as_written(editor, window.circuit.table):
            continue
        if (better := rebuilder.better(window.circuit, len(core))) is not None:
            editor.try_replace(window, better, evidence="numeric", max_error=allowance.max_error)
