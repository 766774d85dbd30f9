"""Takes apart the structure that stands between a program and a gate set.

Loops, conditionals and boxes stay, and their bodies are lowered where they are.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

from attrs import evolve

import qvouch
from qvouch import Angle, Editor, Node, ProgramEditor, Routine, ops
from qvouch_passes.surveying import below

# A program that would have more nodes than this once its calls are inlined keeps them.
MAX_INLINED = 5_000_000
CALLS = (ops.Call, ops.Sequence, ops.DisjointGroup, ops.StaticSelect)
# Takes one step on a node, or returns False if there is none to take.
Step: TypeAlias = Callable[[Editor, Node], bool]


def exhaust(editor: ProgramEditor, wanted: Callable[[ops.Op], bool], step: Step) -> None:
    """Takes steps on the wanted nodes of every routine, callers first, until none is left."""
    stuck: set[ops.Op] = set()

    def names_in(routine: Routine) -> set[str]:
        return {op.name for op in routine.ops if op not in stuck and wanted(op)}

    while names := [name for name, each in editor.program.routines.items() if names_in(each)]:
        for name in reversed(names):
            with editor.edit(name) as inner:
                for node in inner.nodes(*names_in(inner.routine)):
                    if node.op not in stuck and wanted(node.op) and not step(inner, node):
                        stuck.add(node.op)


def inline(editor: Editor, node: Node) -> bool:
    return editor.try_apply("inline", [node])


def _outline(editor: Editor, node: Node) -> bool:
    """Moves a node to a routine of its own, so that equal nodes are expanded only once."""
    op, wires = node.op, range(len(node.wires))
    builder = qvouch.CircuitBuilder()
    builder.add(op, wires, node.span)
    ports = [qvouch.Port("q", op.qubit_count), qvouch.Port("c", op.bit_count, "bit")]
    symbols = sorted({symbol for angle in op.params for symbol in angle.symbols})
    name = f"#{op.name}_{op.parts[0].routine.lstrip('#')}"
    used = [port for port in ports if port.width]
    routine = editor.define(
        Routine.inferred(name, used, builder.region(), editor.routines, symbols)
    )
    call = routine.call(*map(Angle.symbol, symbols))
    return editor.try_apply("inline", [node], [call.on(*wires)])


def push_modifier(editor: Editor, node: Node) -> bool:
    """Moves a control or an adjoint one level nearer to the gates."""
    is_nested = any(op.parts for op in editor.routines[node.op.parts[0].routine].ops)
    if is_nested and len(editor) > 1 and _outline(editor, node):
        return True
    return inline(editor, node)


def _is_root(op: ops.Op) -> bool:
    return isinstance(op, ops.Power) and op.exponent.denominator > 1


def remove_powers(editor: ProgramEditor) -> None:
    """A root is worked out from gates, so what it is taken of is flattened first."""
    rooted = below(editor, _is_root)
    sizes = _inlined_sizes(editor.program.routines, loops=True) if rooted else {}
    for name in [name for name in sizes if name in rooted and sizes[name] < 10_000]:
        with editor.edit(name) as inner:
            while any([_work_out(inner, node) for node in inner.nodes() if node.op.parts]):  # noqa: C419
                pass
    exhaust(editor, lambda op: isinstance(op, ops.Power), _work_out)


def _work_out(editor: Editor, node: Node) -> bool:
    return editor.try_apply("power", [node]) or inline(editor, node)


def _inlined_sizes(routines: Mapping[str, Routine], loops: bool = False) -> dict[str, int]:
    sizes: dict[str, int] = {}

    def size(op: ops.Op) -> int:
        if not isinstance(op, ops.Structural):
            return 1
        runs: Iterable[int] = op.runs() if loops else [1] * len(op.parts)
        return 1 + sum(sizes[part.routine] * n for part, n in zip(op.parts, runs, strict=True))

    for name, routine in routines.items():
        counts = {} if routine.body is None else routine.body.counts
        sizes[name] = sum(size(op) * count for op, count in counts.items())
    return sizes


def inline_calls(editor: ProgramEditor) -> None:
    sizes = _inlined_sizes(editor.program.routines)
    if max(sizes.values()) > MAX_INLINED:
        editor.note(
            "The program is too large to flatten, so gates were lowered inside its routines."
        )
        return
    for name, routine in editor.program.routines.items():
        if calls := {op.name for op in routine.ops if isinstance(op, CALLS)}:
            with editor.edit(name) as inner:
                for node in inner.nodes(*calls):
                    inline(inner, node)


def passes_numbers(op: ops.Op) -> bool:
    """Whether the node gives a routine angles that are known."""
    has_index = isinstance(op, ops.Repeat) and op.indexed
    return bool(op.parts and (op.params or has_index)) and not any(a.symbols for a in op.params)


def fill_in_angles(editor: Editor, node: Node) -> bool:
    """Makes a node run routines with its angles written in. A loop whose index is one unrolls."""
    parts = []
    for part in node.op.parts:
        routine = editor.routines[part.routine]
        if routine.body is None:
            return False
        body = routine.body.substitute(dict(zip(routine.params, part.args, strict=False)))
        if any(angle.symbols for op in body.table for angle in op.params):
            return inline(editor, node)
        if body.phase.symbols:
            return False
        bound = evolve(routine, params=(), body=body, adjoint=None, controlled=None)
        parts.append(ops.Invocation(editor.define(bound).name, (), part.ports))
    return editor.try_apply("rebind", [node], parts=tuple(parts))
