"""`with` blocks: controls, compute/use, ancilla scopes and boxes."""

import ast
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from qvouch.ir.ops import ANCILLA, AncillaScope, Box, ComputeUse, Controlled
from qvouch.lang import operations
from qvouch.lang.branches import Snapshot, align
from qvouch.lang.built_in import qubit_wires, size_of, timing
from qvouch.lang.calls import arguments, require_unitary, run_built_in
from qvouch.lang.emitter import Block
from qvouch.lang.expressions import listed
from qvouch.lang.frame import STATEMENTS, Frame, Jump, handles
from qvouch.lang.source import spelled
from qvouch.lang.statements import assign, run_for_effect
from qvouch.lang.subset import assigned_names
from qvouch.lang.values import Cell, Group, Qubit, Unset, leaves, wires_of


@handles(STATEMENTS, ast.With)
def _with(frame: Frame, node: ast.With) -> Jump:
    with ExitStack() as stack:
        for item in node.items:
            stack.enter_context(_open(frame, item))
        if jump := frame.execute(node.body):
            cause = f"`{jump}` is not supported in a `with` block"
            raise frame.error("LANG002", cause, "put it after the block", node)
    return None


@contextmanager
def _open(frame: Frame, item: ast.withitem) -> Iterator[None]:
    call, target = item.context_expr, item.optional_vars
    callee = frame.evaluate(call.func) if isinstance(call, ast.Call) else None
    if not isinstance(call, ast.Call) or not any(callee is known for known in _SCOPES):
        cause = f"`with {spelled(call)}` is not supported in a routine"
        raise frame.error("LANG002", cause, "use `control`, `compute`, `ancilla` or `box`", call)
    if (target is None) == (callee is operations.ancilla):
        cause = "`ancilla` needs `as`, and no other block takes it"
        raise frame.error("LANG003", cause, "write `with ancilla(n) as a:`", target or call)
    if callee is operations.compute:
        return _compute(frame, call)
    args, kwargs = arguments(frame, call, keep_cells=callee is operations.box)
    scope: Iterator[None]
    if target is None:
        scope = run_built_in(frame, _SCOPES[callee], callee, call, args, kwargs)
    else:
        size, asserted = run_built_in(frame, _SCOPES[callee], callee, call, args, kwargs)
        scope = _ancilla(frame, call, target, size, asserted)
    return scope


@contextmanager
def _in_place(frame: Frame, node: ast.Call) -> Iterator[Block]:
    """A block after which every variable has its qubit on the same wire as before."""
    before = Snapshot(frame)
    with frame.emitter.nested() as block:
        yield block
        after = dict(frame.variables)
        align(frame, after, before.values, node, "at only one end of the block")
    for name, value in before.values.items():
        if type(value) is Qubit:
            frame.variables[name] = value
        elif type(value) is Group:
            _put_back(after[name], value)
    live = set(wires_of([v for v in before.values.values() if isinstance(v, Qubit | Group)]))
    vacated = [w for w in block.wires() if w >= 0 and w not in live and w not in frame.borrowed]
    free = dict.fromkeys([*vacated, *frame.emitter.free_qubits])
    frame.emitter.free_qubits = [wire for wire in free if wire not in live]


def _put_back(group: Any, earlier: Group) -> None:
    for index, item in enumerate(earlier):
        if type(item) is Qubit:
            group[index] = item
        elif type(item) is Group and wires_of(item):
            _put_back(group[index], item)


def _control(frame: Frame, node: ast.Call, *controls: Any, states: Any = None) -> Iterator[None]:
    wires = qubit_wires(frame, controls, node)
    wanted = (
        [1] * len(wires) if states is None else listed(frame, frame.constant(states, node), node)
    )
    if len(wanted) != len(wires) or any(state not in (0, 1) for state in wanted):
        cause = f"`states` needs a 0 or a 1 for each of the {len(wires)} controls"
        raise frame.error("LANG003", cause, "give a list, as in `states=[0, 1]`", node)
    for wire in wires:
        if wire in frame.taken_from:
            frame.taken_from[wire].value.control = True
    with _in_place(frame, node) as block:
        yield
        require_unitary(frame, block, "control", node)
    frame.give_back(controls, node)
    emitter, span = frame.emitter, frame.span(node)
    if not wires:
        emitter.inline(block, {})
    elif block:
        parts = [emitter.close(block, "control", span)]
        emitter.structure(Controlled, parts, span, wires, states=tuple(map(bool, wanted)))


def _compute(frame: Frame, node: ast.Call) -> Iterator[None]:
    if not node.args or node.keywords:
        remedy = "write `with compute(f(a), g(b)):`"
        raise frame.error("LANG003", "`compute` takes the calls that it later undoes", remedy, node)
    emitter, span = frame.emitter, frame.span(node)
    with emitter.nested() as first:
        for call in node.args:
            frame.statement += 1
            run_for_effect(frame, call)
        require_unitary(frame, first, "compute", node)
    with _in_place(frame, node) as second:
        yield
    if not first.nodes:
        emitter.inline(second, {})
        return
    parts = [emitter.close(first, "compute", span), emitter.close(second, "use", span)]
    emitter.structure(ComputeUse, parts, span)


def _ancilla_arguments(
    frame: Frame, node: ast.Call, count: Any = None, *, asserted: Any = False
) -> tuple[int | None, bool]:
    size = None if count is None else size_of(frame, count, node)
    return size, bool(frame.constant(asserted, node))


def _ancilla(
    frame: Frame, node: ast.Call, target: ast.expr, size: int | None, asserted: bool
) -> Iterator[None]:
    emitter, span = frame.emitter, frame.span(node)
    wires = [emitter.new_qubit() for _ in range(1 if size is None else size)]
    assign(frame, target, Qubit(wires[0]) if size is None else Group(map(Qubit, wires)))
    names = sorted(assigned_names([target]))
    frame.borrowed.update(dict.fromkeys(wires, (target, "lent by this block")))
    for name in names:
        frame.pin(frame.variables.get(name), (name,))
    with emitter.nested() as block:
        yield
    for wire in wires:
        frame.homes.pop(wire, None)
    for name in names:
        if set(wires_of(frame.variables[name])) - set(wires):
            cause = f"`{name}` must hold only this block's ancillas"
            raise frame.error("LANG006", cause, "give them a name of their own", target)
        frame.variables[name] = Unset((target, "it is lent only inside this block"))
    if not set(wires) & set(block.wires()):
        emitter.inline(block, {})
        return
    part = emitter.close(block, "ancilla", span, idle=wires)
    operands = [wire for wire in part.wires if wire not in wires]
    if not operands:
        cause = "the block acts on nothing but its ancillas"
        raise frame.error("LANG003", cause, "remove it, or use `qubit()`", node)
    positions = {wire: position for position, wire in enumerate(operands)}
    invocation = part.on({**positions, **dict.fromkeys(wires, ANCILLA)})
    count = sum(wire >= 0 for wire in operands)
    op = AncillaScope(count, len(operands) - count, (invocation,), asserted)
    emitter.add(op, operands, span, part.lives)


def _box(
    frame: Frame, node: ast.Call, *targets: Any, duration: Any = None, unit: Any = "dt"
) -> Iterator[None]:
    cells = [leaf.wire for leaf in leaves(targets) if type(leaf) is Cell]
    wires = qubit_wires(frame, [leaf for leaf in leaves(targets) if type(leaf) is not Cell], node)
    frame.give_back(targets, node)
    fields = {} if duration is None else timing(frame, duration, unit, node)
    emitter, span = frame.emitter, frame.span(node)
    with emitter.nested() as block:
        yield
    if block.nodes or wires or cells:
        emitter.structure(Box, [emitter.close(block, "box", span)], span, wires + cells, **fields)
    else:
        emitter.inline(block, {})


_SCOPES: dict[Any, Callable[..., Any]] = {
    operations.control: _control,
    operations.compute: _compute,
    operations.ancilla: _ancilla_arguments,
    operations.box: _box,
}
