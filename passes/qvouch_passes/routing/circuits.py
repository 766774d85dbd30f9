"""Reading and rearranging circuits, a whole array at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, chain, pairwise

from qvouch import Circuit, CircuitBuilder, Reason, Routine, ops
from qvouch_passes.routing.devices import Pair
from qvouch_passes.surveying import body_of

SWAP = ops.Gate("swap")
INSERTED = Reason.ROUTING_INSERTION.span()


def operands(circuit: Circuit) -> list[list[int]]:
    """The wires of each node."""
    arities = [op.qubit_count + op.bit_count for op in circuit.table]
    wires, ends = circuit.wires.tolist(), accumulate(map(arities.__getitem__, circuit.codes))
    return [wires[start:end] for start, end in pairwise(chain([0], ends))]


def picked(circuit: Circuit, nodes: Sequence[int], wires: Sequence[Sequence[int]]) -> Circuit:
    """Some nodes, in the order given; `wires` has the operands of all of them."""
    codes, spans = map(circuit.codes.__getitem__, nodes), map(circuit.spans.__getitem__, nodes)
    return Circuit(circuit.table, codes, chain.from_iterable(map(wires.__getitem__, nodes)), spans)


def canonical(circuit: Circuit) -> Circuit:
    builder = CircuitBuilder()
    builder.extend(circuit)
    return builder.region()


def renumbered(circuit: Circuit, wires: Sequence[int]) -> Circuit:
    moved = map(wires.__getitem__, circuit.wires)
    return Circuit(circuit.table, circuit.codes, moved, circuit.spans, circuit.phase)


def link_count(circuit: Circuit) -> int:
    return sum(count for op, count in circuit.counts.items() if op.qubit_count > 1)


def runs_of(op: ops.Op) -> Iterator[tuple[str, Sequence[int]]]:
    """Each routine that a node runs, with its ports."""
    for part in op.parts:
        for ports in (op.rounds if isinstance(op, ops.Repeat) else ()) or [part.ports]:
            yield part.routine, ports


class Links:
    """The ordered pairs of qubits on which gates act, also inside blocks."""

    def __init__(self, routines: Mapping[str, Routine]) -> None:
        self._routines = routines
        self._known: dict[str, set[Pair]] = {}

    def of_op(self, op: ops.Op) -> Iterable[Pair]:
        if isinstance(op, ops.Gate):
            return [(0, 1)] if op.qubit_count == 2 else []
        return {(on[a], on[b]) for name, on in runs_of(op) for a, b in self.of_routine(name)}

    def of_routine(self, name: str) -> set[Pair]:
        if name not in self._known:
            body = body_of(self._routines[name])
            inner = [self.of_op(op) for op in body.table]
            nodes = zip(body.codes, operands(body), strict=True)
            self._known[name] = {(on[a], on[b]) for code, on in nodes for a, b in inner[code]}
        return self._known[name]
