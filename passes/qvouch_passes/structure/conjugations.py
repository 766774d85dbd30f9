"""Passes about a body of the form C; U; inverse of C."""

from collections import deque
from collections.abc import Callable

import qvouch
from qvouch import Editor, Instruction, Node, ProgramEditor, ops
from qvouch_passes.lowering.unfolding import push_modifier
from qvouch_passes.structure.sweeping import MAX_SWEEPS, part_of, sole_op, structural_ops, sweep
from qvouch_passes.surveying import body_of, has_any


def _are_inverse(first: Instruction, last: Instruction) -> bool:
    if first.wires != last.wires:
        return False
    if isinstance(first.op, ops.Gate):
        return first.op.inverse() == (last.op,)
    return {first.name, last.name} == {"call", "adjoint"} and first.op.parts == last.op.parts


def _outer_pairs(nodes: list[Instruction], index: str | None) -> list[tuple[int, int]]:
    """Peels off nodes from the start whose inverses are at the end, outermost first."""
    lines: dict[int, deque[int]] = {}
    for number, node in enumerate(nodes):
        for wire in node.wires:
            lines.setdefault(wire, deque()).append(number)
    pairs, pending = [], deque(lines)
    while pending:
        line = lines[pending.popleft()]
        if len(line) < 2 or not _are_inverse(nodes[line[0]], nodes[line[-1]]):
            continue
        pair, node = (line[0], line[-1]), nodes[line[0]]
        outermost = all((lines[wire][0], lines[wire][-1]) == pair for wire in node.wires)
        if outermost and not any(index in angle.symbols for angle in node.params):
            pairs.append(pair)
            for wire in node.wires:
                lines[wire].popleft()
                lines[wire].pop()
            pending.extend(node.wires)
    return pairs


def _fold(editor: Editor, index: str | None) -> None:
    """Rewrites a body as one compute/use, if it starts and ends with inverses."""
    window = editor.view()
    nodes = list(zip(window.circuit, window.spans, strict=True))
    pairs = _outer_pairs([node for node, _ in nodes], index)
    outer = {number for pair in pairs for number in pair}
    if pairs and len(outer) < len(nodes):
        name = editor.routine.name.lstrip("#")
        compute = part_of(editor, f"#{name}_compute", [nodes[first] for first, _ in pairs])
        use = part_of(editor, f"#{name}_use", [n for i, n in enumerate(nodes) if i not in outer])
        width = len(window.wires)
        folded = ops.ComputeUse(width, 0, (compute, use)).on(*range(width))
        editor.try_apply("inline", window, [folded])


def _fold_bodies(editor: ProgramEditor, chosen: Callable[[ops.Structural], bool]) -> None:
    indices: dict[str, str | None] = {}
    for _, op in structural_ops(editor):
        routine = editor.routines[op.parts[0].routine]
        if chosen(op) and not routine.effects and not routine.bit_count:
            has_index = isinstance(op, ops.Repeat) and op.indexed
            indices[routine.name] = routine.params[-1] if has_index else indices.get(routine.name)
    for name, index in indices.items():
        if len(body := body_of(editor.routines[name])) > 2 and _outer_pairs(list(body), index):
            with editor.edit(name) as inner:
                _fold(inner, index)


@qvouch.program_pass("hoist-conjugations")
def hoist_conjugations(editor: ProgramEditor) -> None:
    """Moves what a repeat's body does first, and undoes last, out of the repeat."""

    def is_loop(op: ops.Op) -> bool:
        if isinstance(op, ops.Repeat):
            return op.count > 1 and not op.rounds
        return isinstance(op, ops.Power) and abs(op.exponent) > 1

    def step(inner: Editor, node: Node) -> bool:
        is_conjugation = isinstance(sole_op(inner.routines, node), ops.ComputeUse)
        return is_loop(node.op) and is_conjugation and inner.try_apply("hoist", [node])

    for _ in range(MAX_SWEEPS):
        _fold_bodies(editor, is_loop)
        if not sweep(editor, step, "repeat", "power"):
            break


@qvouch.program_pass("specialize-controls")
def specialize_controls(editor: ProgramEditor) -> None:
    """Pushes a control down to each compute/use below it, where only the use needs it."""
    reaches: set[str] = set()

    def step(inner: Editor, node: Node) -> bool:
        return node.op.parts[0].routine in reaches and push_modifier(inner, node)

    for _ in range(2 * MAX_SWEEPS if has_any(editor, ops.Controlled) else 0):
        _fold_bodies(editor, lambda op: isinstance(op, ops.Controlled))
        for routine, op in reversed(list(structural_ops(editor))):
            if isinstance(op, ops.ComputeUse) or any(p.routine in reaches for p in op.parts):
                reaches.add(routine.name)
        if not sweep(editor, step, "controlled"):
            break
