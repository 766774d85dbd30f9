"""Getting rid of swap gates: by renaming qubits, or as the target's own gates."""

from array import array
from collections import defaultdict

from qvouch import Editor, Instruction, ProgramEditor, Reason, Target, gates, ops
from qvouch_passes.lowering import Lowering
from qvouch_passes.routing.capabilities import erase_ownership
from qvouch_passes.routing.circuits import SWAP, operands, picked
from qvouch_passes.routing.devices import Device
from qvouch_passes.routing.native import ABSORBING
from qvouch_passes.surveying import body_of


def recognize(editor: ProgramEditor) -> None:
    """Makes a swap of each three cx in a row that alternate."""
    body, found = body_of(editor.program.main), array("i")
    # For each wire, the alternating cx gates that it has just come through.
    runs: dict[int, list[int]] = {}
    wires, is_cx = operands(body), [op.name == "cx" for op in body.table]
    for node, code in enumerate(body.codes):
        earlier = [runs.pop(wire, None) for wire in wires[node]]
        if is_cx[code]:
            run = earlier[0] if earlier[0] is earlier[1] else None
            run = [*run, node] if run and wires[run[-1]] != wires[node] else [node]
            if len(run) == 3:
                found.extend(run)
            else:
                runs |= dict.fromkeys(wires[node], run)
    if found:
        with editor.edit(editor.program.main.name) as inner:
            inner.replace_many(found, [SWAP.on(0, 1)], size=3)


def elide(editor: ProgramEditor, target: Target) -> None:
    if SWAP not in body_of(editor.program.main).table or len(editor.program.roots) > 1:
        return
    erase_ownership(editor)
    main = editor.program.main
    body, qubits = body_of(main), main.qubit_count
    swap, places = body.table.index(SWAP), list(range(body.width))
    kept, moved = [], []
    for node, (code, wires) in enumerate(zip(body.codes, operands(body), strict=True)):
        moved.append([places[wire] for wire in wires])
        if code == swap:
            places[wires[1]], places[wires[0]] = moved[-1]
        else:
            kept.append(node)
    elided = picked(body, kept, moved).with_phase(body.phase)
    editor.apply("place", elided, target=target.id, qubits=qubits, initial=[*range(qubits)])


def _with_swap(gate: ops.Gate) -> list[Instruction]:
    """The gate on (0, 1) and then a swap, with two cx. The global phase is left to the editor."""
    made = list(Lowering({"cx", "rz", "h", "x", "s", "sdg", "sx"}).gate(gate))
    middle = next(number for number, node in enumerate(made) if node.name == "cx")
    control, target = made[middle].wires
    crossed = [node.op.on(1 - node.wires[0]) for node in made[middle + 1 :]]
    return [*made[:middle], gates.cx(target, control), gates.cx(control, target), *crossed]


def expand(editor: Editor, lowering: Lowering, device: Device) -> None:
    """A swap right after a gate on the same pair is folded into it."""
    if lowering.has("swap"):
        return
    folded: defaultdict[tuple[ops.Gate, bool], array[int]] = defaultdict(lambda: array("i"))
    alone = (array("i"), array("i"))
    for node in editor.nodes("swap"):
        a, b = node.wires
        before = editor.previous(node, a)
        is_paired = before is not None and before == editor.previous(node, b)
        if is_paired and before and isinstance(before.op, ops.Gate) and before.name in ABSORBING:
            folded[before.op, before.wires == (a, b)].extend((before.number, node.number))
        else:
            alone[(a, b) not in device.couplings].append(node.number)
    for (gate, _), nodes in folded.items():
        replacement = lowering.fused(_with_swap(gate))
        editor.replace_many(nodes, replacement, size=2, reason=Reason.ROUTING_INSERTION)
    # Two of the three gates follow the coupling's direction.
    for (a, b), nodes in zip(((0, 1), (1, 0)), alone, strict=True):
        if nodes:
            three = lowering.fused([gates.cx(a, b), gates.cx(b, a), gates.cx(a, b)])
            editor.replace_many(nodes, three)
