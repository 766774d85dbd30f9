"""Takes apart the nodes that a version cannot write, and no others."""

from qvouch import (
    Angle,
    Circuit,
    CircuitBuilder,
    Editor,
    InputError,
    Node,
    Port,
    ProgramEditor,
    Routine,
    ops,
)
from qvouch_passes.fitting import forms
from qvouch_passes.fitting.survey import flat_sizes, is_anonymous
from qvouch_passes.lowering import expand_controls
from qvouch_passes.lowering.unfolding import (
    MAX_INLINED,
    exhaust,
    inline,
    push_modifier,
    remove_powers,
)
from qvouch_passes.surveying import below, has_any

_GROUPS = (ops.Sequence, ops.DisjointGroup, ops.StaticSelect, ops.ComputeUse)
_MODIFIERS = (ops.Adjoint, ops.Controlled, ops.Power)
# A program up to this size is flattened where that lets more tools read it.
_PORTABLE_SIZE = 100_000
# In version 2, a longer loop becomes gates that each run the one before `_RADIX` times.
_UNROLLED_SIZE = 1000
_RADIX = 8
# Inlining that would add more nodes than this to a routine is refused before it starts.
_MOST_NODES = 4 * MAX_INLINED


def lower_structure(editor: ProgramEditor, version: int) -> None:
    exhaust(editor, lambda op: isinstance(op, _GROUPS), _call_in_turn)
    if version == 2:
        _lower_to_version_2(editor)
    else:
        _lower_to_version_3(editor)


def _call_in_turn(editor: Editor, node: Node) -> bool:
    return editor.try_apply("inline", [node], keep_calls=True)


def _inline_everywhere(editor: ProgramEditor, names: set[str]) -> None:
    """Inlines the calls of some routines, callees first so that each body is expanded once."""
    _refuse_growth(editor, names)
    for name, routine in editor.program.routines.items():
        calls = {op for op in routine.ops if op.name == "call" and op.parts[0].routine in names}
        if calls:
            with editor.edit(name) as inner:
                for node in inner.nodes("call"):
                    if node.op in calls:
                        inner.apply("inline", [node])


def _refuse_growth(editor: ProgramEditor, inlined: set[str]) -> None:
    sizes: dict[str, int] = {}
    for name, routine in editor.program.routines.items():
        counts = {} if routine.body is None else routine.body.counts
        sizes[name] = sum(
            count * (sizes.get(op.parts[0].routine, 1) if op.name == "call" else 1)
            for op, count in counts.items()
        )
        if sizes[name] > _MOST_NODES + len(routine.body or ()):
            cause = f"OpenQASM 2 needs the calls in '{name}' inlined, to {sizes[name]:,} nodes"
            error = InputError("QASM007", cause, "use --format qasm3, or write a .qvg file")
            raise editor.program.locate(error, routine.span)
        if name not in inlined:
            del sizes[name]


def _tainted(editor: ProgramEditor, version: int) -> set[str]:
    """The routines that the tools which read a version do not accept as gate definitions."""
    found: set[str] = set()
    for name, routine in editor.program.routines.items():
        if routine.body is not None and (
            routine.bit_count
            or not routine.qubit_count
            or any(_taints(op, version) or found.intersection(_callees(op)) for op in routine.ops)
        ):
            found.add(name)
    return found


def _callees(op: ops.Op) -> list[str]:
    return [part.routine for part in op.parts]


def _taints(op: ops.Op, version: int) -> bool:
    if version == 2 and any(
        a.terms and ("floor(" in str(a) or "trunc(" in str(a)) for a in op.params
    ):
        return True
    if isinstance(op, ops.Repeat):
        return bool(op.rounds) or op.indexed
    return op.effect is not None and not (version == 2 and isinstance(op, ops.Barrier))


def _small_blocks(editor: ProgramEditor) -> set[str]:
    """Anonymous routines make poor definitions, so they are inlined unless that is too large."""
    routines = editor.program.routines
    sizes = flat_sizes(routines, loops=False)
    if sizes[editor.program.main.name] > _PORTABLE_SIZE:
        return {name for name in routines if not _width(routines[name])}
    return {name for name, each in routines.items() if is_anonymous(name) or not _width(each)}


def _width(routine: Routine) -> int:
    return routine.qubit_count + routine.bit_count


def _lower_to_version_3(editor: ProgramEditor) -> None:
    program = editor.program
    physical = any(port.name.startswith("$") for port in program.main.ports)
    small = flat_sizes(program.routines, loops=False)[program.main.name] <= _PORTABLE_SIZE
    # Whoever wrote version 3 has a reader for its subroutines and its indices.
    portable = physical or (program.format != "qasm3" and small)
    exhaust(editor, lambda op: _is_degenerate(op, editor), _work_out)
    exhaust(editor, lambda op: _selects(op) and (portable or not _is_regular(op)), inline)
    _unfold_below_modifiers(editor)
    tainted = _tainted(editor, 3) if portable else set()
    _inline_everywhere(editor, tainted | _small_blocks(editor))
    exhaust(editor, lambda op: _is_degenerate(op, editor), _work_out)


def settle_loops(editor: ProgramEditor) -> bool:
    """Dropping idle wires can leave a loop nothing to select or to do. True if there was one."""
    before = editor.program
    exhaust(editor, lambda op: _selects(op) and not _is_regular(op), inline)
    exhaust(editor, lambda op: _is_degenerate(op, editor), _work_out)
    return editor.program is not before


def _unfold_below_modifiers(editor: ProgramEditor) -> None:
    """A modifier needs a gate, and a gate can neither index its qubits nor hold a box."""
    modified = below(editor, lambda op: isinstance(op, _MODIFIERS))
    for name, routine in editor.program.routines.items():
        if name in modified and any(_selects(op) or op.name == "box" for op in routine.ops):
            with editor.edit(name) as inner:
                for node in inner.nodes("repeat", "box"):
                    if _selects(node.op) or node.name == "box":
                        inline(inner, node)


def _selects(op: ops.Op) -> bool:
    return isinstance(op, ops.Repeat) and bool(op.rounds)


def _is_regular(op: ops.Op) -> bool:
    """Whether an index can select each port's wire: always the same one, or never the same."""
    assert isinstance(op, ops.Repeat)
    variety = {len(set(column)) for column in zip(*op.rounds, strict=True)}
    return variety <= {1, op.count} and variety != {1}


def _is_degenerate(op: ops.Op, editor: ProgramEditor) -> bool:
    if isinstance(op, ops.Power) and op.exponent.denominator == 1:
        return True
    if isinstance(op, ops.Repeat) and (op.count == 0 or (op.indexed and op.step == 0)):
        return True
    if not isinstance(op, (ops.Repeat, *_MODIFIERS)):
        return False
    body = editor.routines[op.parts[0].routine].body
    return body is not None and not body and not (body.phase and isinstance(op, ops.Controlled))


def _work_out(editor: Editor, node: Node) -> bool:
    op = node.op
    if isinstance(op, ops.Repeat) and op.count:
        node = forms.without_unused_index(editor, node)
        body = editor.routines[node.op.parts[0].routine].body
        if body is not None and not body and editor.try_apply("power", [node]):
            return True
    return inline(editor, node) or editor.try_apply("power", [node])


def _lower_to_version_2(editor: ProgramEditor) -> None:
    if has_any(editor, ops.Power):
        remove_powers(editor)
    exhaust(editor, lambda op: isinstance(op, ops.Adjoint | ops.Controlled), push_modifier)
    for name, routine in editor.program.routines.items():
        if any(isinstance(op, ops.Controlled) for op in routine.ops):
            with editor.edit(name) as inner:
                expand_controls(inner)
    exhaust(editor, lambda op: isinstance(op, ops.Box), inline)
    exhaust(editor, lambda op: _is_degenerate(op, editor), _work_out)
    main = editor.program.main.name
    flat = editor.gate_set is not None
    flat = flat and flat_sizes(editor.program.routines, loops=True)[main] <= MAX_INLINED
    while has_any(editor, ops.Repeat):
        _unroll_loops(editor, flat)
    everything = {name for name, each in editor.program.routines.items() if each.body is not None}
    _inline_everywhere(editor, everything if flat else _tainted(editor, 2) | _small_blocks(editor))


def _unroll_loops(editor: ProgramEditor, flat: bool) -> None:
    for name, routine in editor.program.routines.items():
        if any(isinstance(op, ops.Repeat) for op in routine.ops):
            with editor.edit(name) as inner:
                for node in inner.nodes("repeat"):
                    _unroll(inner, forms.without_unused_index(inner, node), flat)


def _unroll(editor: Editor, node: Node, flat: bool) -> None:
    op = node.op
    assert isinstance(op, ops.Repeat)
    (part,) = op.parts
    routine = editor.routines[part.routine]
    short = op.count * len(routine.body or ()) <= _UNROLLED_SIZE
    uniform = not op.indexed and not op.rounds and routine.effects <= {"fence"}
    if flat or not uniform or op.count <= 2 * _RADIX or (short and op.count <= _UNROLLED_SIZE):
        keep_calls = not flat and not (short and is_anonymous(part.routine))
        editor.apply("inline", [node], keep_calls=keep_calls)
        return
    if part.ports != tuple(range(len(node.wires))):
        (node,) = editor.apply("rebind", [node], parts=op.parts, operands=part.ports)
    shape, wires = (routine.qubit_count, routine.bit_count), range(_width(routine))

    def repeat(part: ops.Invocation, count: int) -> ops.Op:
        return ops.Repeat(*shape, (part,), count)

    rounds, rest = divmod(op.count, _RADIX)
    if rest:
        split = [
            repeat(routine.invocation(part.args), n).on(*wires) for n in (op.count - rest, rest)
        ]
        node = editor.apply("fuse", [node], Circuit.of(split))[0]
    builder = CircuitBuilder()
    builder.add(
        repeat(routine.invocation(map(Angle.symbol, routine.params)), _RADIX), wires, node.span
    )
    ports = [Port("q", routine.qubit_count), Port("c", routine.bit_count, "bit")]
    name = f"{routine.name.lstrip('#').partition('_times_')[0]}_times_{_RADIX}"
    several = Routine.inferred(name, ports, builder.region(), editor.routines, routine.params)
    outer = repeat(editor.define(several).invocation(part.args), rounds)
    editor.apply("power", [node], Circuit.of([outer.on(*wires)]))
