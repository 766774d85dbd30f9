"""Passes that work on each routine by itself."""

import qvouch
from qvouch import Editor, Instruction, Node, ProgramEditor, ops
from qvouch_passes.cancel import cancel
from qvouch_passes.structure.sweeping import sweep
from qvouch_passes.surveying import body_of


def cancel_in_routines(editor: ProgramEditor) -> None:
    """Runs `cancel` on all but the roots, so that short bodies can be worked out or dropped."""
    roots = {root.routine for root in editor.program.roots}

    def visit(inner: Editor) -> None:
        if inner.routine.name not in roots and len(inner) > 1:
            cancel(inner)

    if len(editor.program.routines) > len(roots):
        editor.run(qvouch.rewrite("cancel")(visit))


@qvouch.rewrite("group-disjoint")
def group_disjoint(editor: Editor) -> None:
    """Marks calls that can run side by side, by putting them in a disjoint group."""
    depths: dict[int, int] = {}
    layers: dict[int, list[Node]] = {}
    for node in editor.nodes() if editor.routine.references else ():
        depth = 1 + max(depths.get(wire, 0) for wire in node.wires)
        depths.update(dict.fromkeys(node.wires, depth))
        if isinstance(node.op, ops.Call) and node.op.parts[0].ports == (*range(len(node.wires)),):
            layers.setdefault(depth, []).append(node)
    for layer in layers.values():
        if len(layer) > 1:
            window = editor.window(layer)
            editor.try_apply("inline", window, [_grouped(list(window.circuit))], keep_calls=True)


def _grouped(calls: list[Instruction]) -> Instruction:
    qubits = [wire for call in calls for wire in call.qubits]
    bits = [wire for call in calls for wire in call.bits]
    operands = {wire: operand for operand, wire in enumerate(qubits + bits)}
    parts = tuple(
        ops.Invocation(call.op.parts[0].routine, call.params, map(operands.__getitem__, call.wires))
        for call in calls
    )
    return ops.DisjointGroup(len(qubits), len(bits), parts).on(*operands)


def _use_declared_form(editor: Editor, node: Node) -> bool:
    (part,) = node.op.parts
    routine = editor.routines[part.routine]
    form, wires = routine.adjoint, [node.wires[port] for port in part.ports]
    if isinstance(node.op, ops.Controlled):
        form = routine.controlled if node.op.states == (True,) else None
        wires.insert(0, node.wires[0])
    if form is None:
        return False
    declared = editor.routines[form]
    bodies = body_of(routine), body_of(declared)
    if not all(len(b) and all(isinstance(op, ops.Gate) for op in b.table) for b in bodies):
        return False
    body = bodies[1].substitute(dict(zip(declared.params, part.args, strict=True)))
    replacement = [op.on(*(wires[wire] for wire in operands)) for op, operands in body]
    try:
        generated = list(editor.apply("inline", [node]))
    except qvouch.Rejected:
        return False
    if not editor.try_replace(generated, replacement, phase=body.phase):
        editor.note(f"{form} was not proved to be what {routine.name} declares, so is not used.")
    return True


@qvouch.program_pass("use-declared-forms")
def use_declared_forms(editor: ProgramEditor) -> None:
    """Uses a routine's declared adjoint or controlled form, where it is proved to be that."""
    if any(each.adjoint or each.controlled for each in editor.program.routines.values()):
        sweep(editor, _use_declared_form, "adjoint", "controlled")
