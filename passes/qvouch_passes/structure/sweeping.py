"""Going over every routine of a program until nothing more changes."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import qvouch
from qvouch import Angle, CircuitBuilder, Editor, Node, Port, ProgramEditor, Routine, ops
from qvouch_passes.surveying import body_of

# A rule can put its work into a new routine one level down, which the next sweep takes up.
MAX_SWEEPS = 128


def structural_ops(editor: ProgramEditor) -> Iterator[tuple[Routine, ops.Structural]]:
    """Each distinct structural operation of each routine, callers first."""
    for routine in reversed(list(editor.program.routines.values())):
        for op in body_of(routine).table if routine.references else ():
            if isinstance(op, ops.Structural):
                yield routine, op


def sweep(editor: ProgramEditor, step: Callable[[Editor, Node], bool], *names: str) -> bool:
    """Offers `step` each structural node, or those with these names, callees first.

    A step says whether it changed anything, and so does the sweep.
    """
    wanted = {op.name for _, op in structural_ops(editor) if not names or op.name in names}
    changes = 0

    def visit(inner: Editor) -> None:
        nonlocal changes
        for node in inner.nodes(*wanted):
            changes += step(inner, node)

    if wanted:
        editor.run(qvouch.rewrite("sweep")(visit))
    return changes > 0


def settle(editor: ProgramEditor, step: Callable[[Editor, Node], bool], *names: str) -> None:
    """Sweeps until nothing changes."""
    for _ in range(MAX_SWEEPS):
        if not sweep(editor, step, *names):
            return


def part_of(
    editor: Editor, name: str, nodes: Sequence[tuple[qvouch.Instruction, int]]
) -> ops.Invocation:
    """Makes a routine of unitary nodes and their spans, and gives the part that runs it there."""
    qubits = list(dict.fromkeys(wire for node, _ in nodes for wire in node.wires))
    numbers, builder = {wire: number for number, wire in enumerate(qubits)}, CircuitBuilder()
    for node, span in nodes:
        builder.add(node.op, [numbers[wire] for wire in node.wires], span)
    params = sorted({s for op in builder.table for angle in op.params for s in angle.symbols})
    ports = [Port("q", len(qubits))]
    routine = Routine.inferred(name, ports, builder.region(), editor.routines, params)
    return ops.Invocation(editor.define(routine).name, map(Angle.symbol, params), qubits)


def sole_op(routines: Mapping[str, Routine], node: Node) -> ops.Op | None:
    """What the node's first part does, if that is a single node."""
    body = body_of(routines[node.op.parts[0].routine])
    return body.table[0] if len(body) == 1 else None
