"""Running a program on fewer qubits, by finishing some before others start."""

from collections import deque

import qvouch
from qvouch import ProgramEditor
from qvouch_passes.routing.capabilities import erase_ownership
from qvouch_passes.routing.circuits import operands, picked
from qvouch_passes.surveying import body_of

# The order of finishing is searched for with a cost of the square of this.
MAX_QUBITS = 4096


def reuse(editor: ProgramEditor, enough: int = 0) -> None:
    """A wire is used again only once `enough` others have been taken, for each reset costs time."""
    target, program = editor.target, editor.program
    if editor.require not in ("distribution", "resource-only") or len(program.roots) > 1:
        return
    if target is not None and not (target.reset and target.mid_circuit_measurement):
        return
    if not qvouch.resources(program).measurements:
        return
    erase_ownership(editor)
    qubits, body = program.main.qubit_count, body_of(editor.program.main)
    wires = operands(body)
    order = _narrow_order(wires, qubits) if qubits <= MAX_QUBITS else range(len(wires))
    places = _assigned([wires[node] for node in order], qubits, enough)
    if max(places) + 1 < qubits:
        ordered = picked(body, order, wires).with_phase(body.phase)
        editor.apply("reuse-qubits", ordered, wires=places)


def _narrow_order(wires: list[list[int]], qubits: int) -> list[int]:
    """Finishes next the qubit whose last node depends on the fewest qubits not yet started."""
    last: dict[int, int] = {}
    cones: dict[int, int] = {}
    earlier = []
    for node, own in enumerate(wires):
        earlier.append([last[wire] for wire in own if wire in last])
        cone = 0
        for wire in own:
            cone |= cones.get(wire, 1 << wire if wire < qubits else 0)
        cones |= dict.fromkeys(own, cone)
        last |= dict.fromkeys(own, node)
    order, done, started = [], set(), 0
    unfinished = [wire for wire in sorted(last) if wire < qubits]
    while unfinished:
        qubit = min(unfinished, key=lambda wire: (cones[wire] & ~started).bit_count())
        unfinished.remove(qubit)
        started |= cones[qubit]
        needed = [] if last[qubit] in done else [last[qubit]]
        done.update(needed)
        for node in needed:
            needed += (fresh := set(earlier[node]) - done)
            done |= fresh
        order += sorted(needed)
    return order + [node for node in range(len(wires)) if node not in done]


def _assigned(wires: list[list[int]], qubits: int, enough: int) -> list[int]:
    """A wire for each qubit. Those that nothing uses share the first."""
    last = {wire: number for number, own in enumerate(wires) for wire in own}
    places: dict[int, int] = {}
    freed: deque[int] = deque()
    taken = 0
    for number, own in enumerate(wires):
        for qubit in (wire for wire in own if wire < qubits and wire not in places):
            if freed and taken >= enough:
                places[qubit] = freed.popleft()
            else:
                places[qubit], taken = taken, taken + 1
        freed += (places[wire] for wire in own if wire < qubits and last[wire] == number)
    return [places.get(qubit, 0) for qubit in range(qubits)]
