"""Passes that join neighbouring structural nodes, and remove those that do nothing."""

from collections.abc import Callable

import qvouch
from qvouch import Editor, Node, ProgramEditor, ops
from qvouch_passes.structure.sweeping import settle, sole_op
from qvouch_passes.surveying import body_of

# Joining copies both bodies, so a long chain would take quadratic time.
MAX_JOINED = 512
_POWERS = ("call", "adjoint", "repeat", "power")


def _size(editor: Editor, node: Node) -> int:
    return len(body_of(editor.routines[node.op.parts[-1].routine]))


def _fuse_onward(
    editor: Editor, node: Node, operand: int, suits: Callable[[Node, Node], bool]
) -> bool:
    """Fuses a node with the next on one of its operands, and the result likewise."""
    wire, changed = node.wires[operand], False
    while (following := editor.next(node, wire)) and following.op.parts and suits(node, following):
        earlier = editor.previous(node, wire)
        if not editor.try_apply("fuse", [node, following]):
            break
        changed = True
        fused = editor.first(wire) if earlier is None else editor.next(earlier, wire)
        if fused is not None and fused.number > following.number and fused.op.parts:
            node = fused
        elif earlier is not None and earlier.op.parts:  # both are gone, so look further back
            node = earlier
        else:
            break
    return changed


def _first_operand(node: Node) -> int:
    return next((port for port in node.op.parts[0].ports if port != ops.ANCILLA), 0)


def _same_start(first: Node, second: Node) -> bool:
    """Whether the first parts of two nodes are one routine, with the same angles and wires."""
    a, b = first.op.parts[0], second.op.parts[0]
    if (a.routine, a.args) != (b.routine, b.args):
        return False
    return [first.wires[port] for port in a.ports] == [second.wires[port] for port in b.ports]


def _unwrap(editor: Editor, node: Node) -> bool:
    """Unfolds a node that only passes on to another, as an adjoint of an adjoint does."""
    is_plain = isinstance(node.op, ops.Call | ops.Adjoint)
    is_plain |= isinstance(node.op, ops.Controlled) and all(node.op.states)
    inner = sole_op(editor.routines, node)
    passes_on = ops.Call if isinstance(node.op, ops.Controlled) else ops.Call | ops.Adjoint
    return is_plain and isinstance(inner, passes_on) and editor.try_apply("inline", [node])


@qvouch.program_pass("cancel-calls")
def cancel_calls(editor: ProgramEditor) -> None:
    """Removes double adjoints, and a call that is next to its own adjoint."""

    def opposite(first: Node, second: Node) -> bool:
        return {first.name, second.name} == {"call", "adjoint"} and _same_start(first, second)

    def step(inner: Editor, node: Node) -> bool:
        return _unwrap(inner, node) or _fuse_onward(inner, node, _first_operand(node), opposite)

    settle(editor, step, "call", "adjoint", "controlled")


@qvouch.program_pass("merge-repeats")
def merge_repeats(editor: ProgramEditor) -> None:
    """Adds up neighbouring repeats of one routine, multiplies out nested ones, and turns a repeat
    or a power of commuting gates into those gates with larger angles."""

    def suits(first: Node, second: Node) -> bool:
        names = {first.name, second.name}
        return (
            names <= {*_POWERS} and bool(names & {"repeat", "power"}) and _same_start(first, second)
        )

    def step(inner: Editor, node: Node) -> bool:
        if _fuse_onward(inner, node, _first_operand(node), suits):
            return True
        is_root = isinstance(node.op, ops.Power) and node.op.exponent.denominator > 1
        # The root of anything but a rotation about Z takes several gates to write out.
        sole = sole_op(inner.routines, node)
        if is_root and (sole is None or sole.name not in ("z", "s", "sdg", "t", "tdg", "p", "rz")):
            return False
        return node.name in ("repeat", "power") and inner.try_apply("power", [node])

    settle(editor, step, *_POWERS)


def _fuse_alike(editor: ProgramEditor, names: tuple[str, ...], *, same_start: bool = False) -> None:
    def step(inner: Editor, node: Node) -> bool:
        def suits(first: Node, second: Node) -> bool:
            if not first.name == second.name == name:
                return False
            small = _size(inner, first) + _size(inner, second) <= MAX_JOINED
            return small and (not same_start or _same_start(first, second))

        name, fixed = node.name, len(node.op.states) if isinstance(node.op, ops.Controlled) else 0
        operands = [_first_operand(node)] if same_start else range(fixed, node.op.qubit_count)
        return any(_fuse_onward(inner, node, operand, suits) for operand in operands)

    settle(editor, step, *names)


@qvouch.program_pass("merge-computes")
def merge_computes(editor: ProgramEditor) -> None:
    """Drops an uncompute together with the same compute right after it."""
    _fuse_alike(editor, ("compute_use",), same_start=True)


@qvouch.program_pass("merge-controls")
def merge_controls(editor: ProgramEditor) -> None:
    """Puts neighbours with the same controls or condition in one body, where gates can meet."""
    _fuse_alike(editor, ("controlled", "conditional"))


@qvouch.program_pass("reuse-ancillas")
def reuse_ancillas(editor: ProgramEditor) -> None:
    """Joins neighbouring ancilla scopes, so that the later one takes over the earlier's qubits."""
    _fuse_alike(editor, ("ancilla_scope",))


def _drop_if_dead(editor: Editor, node: Node) -> bool:
    op = node.op
    bodies = [editor.routines[part.routine].body for part in op.parts]
    empty = [body is not None and not len(body) for body in bodies]
    if isinstance(op, ops.StaticSelect) or (isinstance(op, ops.Repeat) and not op.count):
        return editor.try_apply("inline", [node], keep_calls=True)
    if isinstance(op, ops.Power) and not op.exponent:
        return editor.try_apply("inline", [node])
    if isinstance(op, ops.ComputeUse) and any(empty):
        nodes = list(editor.apply("inline", [node], keep_calls=True))
        if empty[1] and nodes:
            for call in nodes[1:-1]:
                editor.apply("inline", [call])
            editor.try_apply("fuse", [nodes[0], nodes[-1]])
        return True
    if not all(empty) or isinstance(op, ops.Box):
        return False
    has_phase = any(body is not None and body.phase for body in bodies)
    if isinstance(op, ops.Conditional):
        return not has_phase and editor.try_apply("split-conditional", [node])
    if isinstance(op, ops.Controlled) and (has_phase or not all(op.states)):
        return False
    return editor.try_apply("power" if isinstance(op, ops.Repeat | ops.Power) else "inline", [node])


@qvouch.program_pass("drop-dead-routines")
def drop_dead_routines(editor: ProgramEditor) -> None:
    """Removes routines that are empty, never chosen, or repeated zero times."""
    settle(editor, _drop_if_dead)
