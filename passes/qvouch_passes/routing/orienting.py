"""Turning gates round, for couplings that run one way."""

from array import array
from collections import defaultdict

from qvouch import Circuit, Editor, Instruction, ProgramEditor, Reason, Target, gates, ops
from qvouch_passes.lowering import Lowering
from qvouch_passes.numeric import resynthesize_one_qubit_runs
from qvouch_passes.routing import blocks
from qvouch_passes.routing.capabilities import lowering_for
from qvouch_passes.routing.circuits import operands
from qvouch_passes.routing.devices import Device
from qvouch_passes.surveying import body_of

_SYMMETRIC = ("cz", "cp", "cu1", "rxx", "rzz", "swap")


def orient_program(editor: ProgramEditor, target: Target) -> None:
    device = Device(target.qubits or 0, target.couplings or ())
    if len(device.couplings) == 2 * len(device.edges):
        return
    lowering, turned = lowering_for(editor, target), 0
    sites = {root.routine: device for root in editor.program.roots}
    while sites:
        for name, part in sites.items():
            with editor.edit(name) as inner:
                turned += _orient(inner, lowering, part)
        sites = blocks.unfit_blocks(editor, sites, lambda at, links: at.couplings.issuperset(links))
    if turned:
        editor.run(resynthesize_one_qubit_runs)


def _orient(editor: Editor, lowering: Lowering, device: Device) -> int:
    body = body_of(editor.routine)
    against: defaultdict[ops.Gate, array[int]] = defaultdict(lambda: array("i"))
    for node, (code, wires) in enumerate(zip(body.codes, operands(body), strict=True)):
        gate = body.table[code]
        if len(wires) == 2 and isinstance(gate, ops.Gate):
            a, b = wires
            if (a, b) not in device.couplings and (b, a) in device.couplings:
                against[gate].append(node)
    reason = Reason.TARGET_DECOMPOSITION
    return sum(
        editor.replace_many(nodes, _turned(gate, lowering), reason=reason)
        for gate, nodes in against.items()
    )


def _turned(gate: ops.Gate, lowering: Lowering) -> Circuit:
    """The gate on (0, 1), made of gates on (1, 0)."""
    if gate.name in _SYMMETRIC:
        return Circuit.of([gate.on(1, 0)])
    if gate.name == "crz":
        half = gate.params[0] / 2
        return lowering.fused([gate.on(1, 0), gates.rz(-half, 0), gates.rz(half, 1)])
    made = Lowering({"cx", "rz", "h"}).gate(gate)
    both, nodes = [gates.h(0), gates.h(1)], list[Instruction]()
    for node in made:
        nodes += [*both, gates.cx(1, 0), *both] if node.wires == (0, 1) else [node]
    return lowering.fused([*nodes, made.phase])
