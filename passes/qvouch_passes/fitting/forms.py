"""Arranges operands and blocks as a reader of the text would.

A call or a modifier lists its controls and then its routine's ports. A loop, branch or box lists
the wires that it uses in ascending order, and so does each block in it, which has its angles
written in.
"""

from collections.abc import Mapping, Sequence
from itertools import chain

from qvouch import Angle, CircuitBuilder, Editor, Node, Port, ProgramEditor, Routine, ops
from qvouch_passes.fitting.survey import is_anonymous

_IN_PORT_ORDER = (ops.Call, ops.Adjoint, ops.Controlled, ops.Power)
_WITH_BLOCKS = (ops.Conditional, ops.While, ops.Repeat, ops.Box)


def _block(
    editor: Editor,
    routine: Routine,
    values: Sequence[Angle],
    params: Sequence[str],
    order: Sequence[int],
) -> Routine:
    """The routine with these angles written in, on just these of its wires, in this order."""
    assert routine.body is not None
    body = routine.body.substitute(dict(zip(routine.params, values, strict=True)))
    positions = [0] * (routine.qubit_count + routine.bit_count)
    for position, wire in enumerate(order):
        positions[wire] = position
    builder = CircuitBuilder()
    builder.extend(body, positions)
    qubits = sum(wire < routine.qubit_count for wire in order)
    ports = [
        port for port in (Port("q", qubits), Port("c", len(order) - qubits, "bit")) if port.size
    ]
    name = f"#{routine.name.lstrip('#')}"
    block = Routine.inferred(name, ports, builder.region(), editor.routines, params, routine.span)
    defined = editor.define(block)
    return defined if is_anonymous(defined.name) else editor.define(block, unique=True)


def without_unused_index(editor: Editor, node: Node) -> Node:
    op = node.op
    if not isinstance(op, ops.Repeat) or not op.indexed:
        return node
    (part,) = op.parts
    routine = editor.routines[part.routine]
    if routine.body is None or routine.params[-1] in routine.body.symbols:
        return node
    values = [Angle.symbol(param) for param in routine.params]
    block = _block(editor, routine, values, routine.params[:-1], range(len(part.ports)))
    return editor.apply(
        "rebind", [node], parts=(ops.Invocation(block.name, part.args, part.ports),)
    )[0]


def unwrap_calls(editor: ProgramEditor) -> None:
    """Makes a node whose block is one call run the routine called."""
    routines = editor.program.routines
    indexed = {
        op.parts[0].routine
        for r in routines.values()
        for op in r.ops
        if isinstance(op, ops.Repeat) and op.indexed
    }
    calls: dict[str, ops.Invocation] = {}
    for name, routine in routines.items():
        body = routine.body
        if (
            is_anonymous(name)
            and name not in indexed
            and body
            and len(body) == 1
            and not body.phase
        ):
            ((op, wires),) = body
            callee = op.parts[0] if isinstance(op, ops.Call) else None
            if callee and callee.routine not in calls and routines[callee.routine].body is not None:
                calls[name] = ops.Invocation(
                    callee.routine, callee.args, (wires[p] for p in callee.ports)
                )
    for name in calls:
        with editor.edit(name) as inner:
            inner.apply("inline", list(inner.nodes()))
    for name, routine in routines.items():
        wrapped = {op for op in routine.ops if any(p.routine in calls for p in op.parts)}
        if wrapped and name not in calls:
            with editor.edit(name) as inner:
                for node in inner.nodes(*{op.name for op in wrapped}):
                    if node.op in wrapped:
                        parts = tuple(_through(part, calls, routines) for part in node.op.parts)
                        inner.try_apply("rebind", [node], parts=parts)


def _through(
    part: ops.Invocation, calls: Mapping[str, ops.Invocation], routines: Mapping[str, Routine]
) -> ops.Invocation:
    if part.routine not in calls:
        return part
    call, values = (
        calls[part.routine],
        dict(zip(routines[part.routine].params, part.args, strict=True)),
    )
    args = (angle.substitute(values) for angle in call.args)
    return ops.Invocation(call.routine, args, (part.ports[wire] for wire in call.ports))


class _Plan:
    """What one node of a routine must become."""

    def __init__(
        self, editor: ProgramEditor, owner: Routine, op: ops.Structural, wires: Sequence[int]
    ) -> None:
        self.op, self.owner, self.wires = op, owner, wires
        self.routines, self.flat = editor.routines, editor.gate_set is not None
        self.blocks = [self._new_block(part) for part in op.parts]
        used = [
            part.ports if block is None else [part.ports[wire] for wire in block[2]]
            for part, block in zip(op.parts, self.blocks, strict=True)
        ]
        if isinstance(op, _IN_PORT_ORDER):
            controls = range(len(op.states) if isinstance(op, ops.Controlled) else 0)
            self.operands = (*controls, *used[0])
            return
        kept = set(range(len(wires)) if isinstance(op, ops.Box) else chain.from_iterable(used))
        if isinstance(op, ops.Conditional | ops.While):
            kept.update(op.condition.bits)
        elif isinstance(op, ops.Repeat) and op.rounds:
            columns = [op.parts[0].ports.index(port) for port in used[0]]
            kept.update(ports[column] for ports in op.rounds for column in columns)
        self.operands = tuple(sorted(kept, key=wires.__getitem__))

    @property
    def is_needed(self) -> bool:
        op = self.op
        stray = isinstance(op, ops.Repeat) and not op.indexed and (op.start, op.step) != (0, 1)
        changes = stray or any(self.blocks) or self.operands != tuple(range(len(self.wires)))
        return changes and bool(self.operands)

    def _new_block(self, part: ops.Invocation) -> tuple[list[Angle], list[str], list[int]] | None:
        """The angles, parameters and wires of the block that must take a part's place, if any."""
        op, routine = self.op, self.routines[part.routine]
        indexed = isinstance(op, ops.Repeat) and op.indexed
        is_block = isinstance(op, _WITH_BLOCKS) and (
            indexed or self.flat or is_anonymous(routine.name)
        )
        has_idle_bits = routine.bit_count and not isinstance(op, (ops.Call, *_WITH_BLOCKS))
        # A bare phase cannot be given a name, since a gate needs a qubit.
        if routine.body is None or not (is_block or has_idle_bits or not part.ports):
            return None
        index = "i" + "_" * max(map(len, self.owner.params), default=0)
        values = [*part.args, *([Angle.symbol(index)] if indexed else [])]
        used = routine.body.substitute(dict(zip(routine.params, values, strict=True))).symbols
        params = [param for param in (*self.owner.params, index) if param in used]
        wires = range(len(part.ports)) if isinstance(op, ops.Box) else set(routine.body.wires)
        order = sorted(wires, key=lambda wire: self.wires[part.ports[wire]])
        same = order == list(range(len(part.ports))) and values == list(map(Angle.symbol, params))
        same = same and used == set(params) and (is_anonymous(routine.name) or indexed)
        return None if same else (values, params, order)

    def carry_out(self, editor: Editor, node: Node) -> None:
        parts = list(self.op.parts)
        for number, (part, block) in enumerate(zip(self.op.parts, self.blocks, strict=True)):
            if block is not None:
                name = _block(editor, self.routines[part.routine], *block).name
                args = (Angle.symbol(param) for param in block[1] if param in self.owner.params)
                parts[number] = ops.Invocation(name, args, (part.ports[wire] for wire in block[2]))
        editor.apply("rebind", [node], parts=tuple(parts), operands=self.operands)


def normalize(editor: ProgramEditor) -> None:
    """Callers come first, since arranging a block renumbers the operands of the nodes in it."""
    settled: dict[str, tuple[Routine, ...]] = {}
    changed = True
    while changed:
        changed = False
        for name in reversed(list(editor.program.routines)):
            routine = editor.routines[name]
            inputs = (routine, *(editor.routines[callee] for callee in routine.references))
            if routine.references and list(map(id, settled.get(name, ()))) != list(map(id, inputs)):
                settled[name] = inputs
                changed |= _normalize_nodes(editor, routine)


def _normalize_nodes(editor: ProgramEditor, routine: Routine) -> bool:
    nodes = {
        node for node in routine.body or () if isinstance(node.op, _IN_PORT_ORDER + _WITH_BLOCKS)
    }
    plans: dict[tuple[ops.Op, tuple[int, ...]], _Plan] = {
        (op, wires): _Plan(editor, routine, op, wires)
        for op, wires in nodes
        if isinstance(op, ops.Structural)
    }
    plans = {node: plan for node, plan in plans.items() if plan.is_needed}
    if plans:
        with editor.edit(routine.name) as inner:
            for node in inner.nodes(*{op.name for op, _ in plans}):
                if (plan := plans.get((node.op, node.wires))) is not None:
                    plan.carry_out(inner, node)
    return bool(plans)
