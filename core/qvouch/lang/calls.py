"""Calls of gates, of routines, and of plain Python functions."""

import ast
import inspect
import math
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache, partial, reduce
from typing import Any

from qvouch.errors import InputError
from qvouch.ir.angle import FUNCTIONS, Angle
from qvouch.ir.gate_table import GATES
from qvouch.ir.ops import Adjoint, Gate, Power
from qvouch.ir.routine import UNITARY_KINDS
from qvouch.ir.span import Span
from qvouch.lang import classical
from qvouch.lang.definition import Definition, Modified, Operation, StandardGate
from qvouch.lang.emitter import Block
from qvouch.lang.expressions import apply, binary, listed, spread, truth, view
from qvouch.lang.frame import EXPRESSIONS, Frame, handles
from qvouch.lang.signatures import bind, result_type
from qvouch.lang.source import Syntax, spelled
from qvouch.lang.statements import assign, own_list
from qvouch.lang.subset import walk
from qvouch.lang.values import (
    LINEAR,
    Cell,
    Group,
    Measured,
    Place,
    Qubit,
    Table,
    bits_of,
    exact,
    gathered,
    imported,
    leaves,
    mapped,
    rewired,
    substituted,
    wires_of,
)

# By built-in function: what compiles a call of it, from the call's node and its arguments.
BUILT_IN: dict[Any, Callable[..., Any]] = {}
_standard_gate = lru_cache(maxsize=1 << 14)(Gate)
_EXACT_FUNCTIONS = (abs, min, max, round, int, bool, range, divmod, Fraction, math.floor, math.ceil)
_FUNCTION_NAMES = {"asin": "arcsin", "acos": "arccos", "atan": "arctan", "log": "ln"}


@handles(EXPRESSIONS, ast.Call)
def _call(frame: Frame, node: ast.Call) -> Any:
    discarded = frame.unassigned is node
    if isinstance(node.func, ast.Attribute) and node.func.attr in ("append", "extend"):
        return _grow(frame, node, node.func)
    callee = frame.evaluate(node.func)
    if callee is len and len(node.args) == 1 and not node.keywords:
        return _length(frame, node.args[0])
    if discarded and isinstance(callee, Definition):
        _refuse_unassigned(frame, callee, node)
    args, kwargs = arguments(frame, node, keep_cells=not isinstance(callee, StandardGate))
    if isinstance(callee, Operation):
        return invoke(frame, callee, args, kwargs, node)
    if callable(callee) and callee.__hash__ is not None and callee in BUILT_IN:
        return run_built_in(frame, BUILT_IN[callee], callee, node, args, kwargs)
    args, kwargs = frame.take(args, node), {k: frame.take(v, node) for k, v in kwargs.items()}
    return _python_call(frame, frame.constant(callee, node.func), args, kwargs, node)


def arguments(frame: Frame, node: ast.Call, keep_cells: bool) -> tuple[list[Any], dict[str, Any]]:
    """Cells are left unread on request, unless a later argument could overwrite them."""
    if not node.keywords and not frame.cells:
        return spread(frame, node.args, frame.evaluate), {}
    values = [*node.args, *(keyword.value for keyword in node.keywords)]
    keep_cells = keep_cells and bool(frame.cells)
    if keep_cells and any(
        isinstance(value, ast.Call) and _passes_cells(frame, value) for value in values[1:]
    ):
        keep_cells = False

    def evaluate(argument: ast.expr) -> Any:
        if not keep_cells:
            return frame.evaluate(argument)
        if isinstance(argument, ast.List | ast.Tuple):
            kind = list if isinstance(argument, ast.List) else tuple
            return gathered(spread(frame, argument.elts, evaluate), kind)
        seen = view(frame, argument)
        return seen if type(next(leaves(seen), None)) is Cell else frame.take(seen, argument)

    args = spread(frame, node.args, evaluate)
    return args, {keyword.arg or "": evaluate(keyword.value) for keyword in node.keywords}


def _passes_cells(frame: Frame, node: ast.expr) -> bool:
    names = (inner.id for inner in walk(node) if isinstance(inner, ast.Name))
    return any(type(next(leaves(frame.variables.get(name)), None)) is Cell for name in names)


def run_built_in(
    frame: Frame, handler: Any, callee: Any, node: ast.Call, args: list[Any], kwargs: dict[str, Any]
) -> Any:
    try:
        if kwargs or len(args) != 1 or handler.__code__.co_argcount != 3:
            inspect.signature(handler).bind(frame, node, *args, **kwargs)
    except TypeError as error:
        cause = f"wrong arguments for `{callee.__name__}`: {error}"
        remedy = (callee.__doc__ or "").partition("\n")[0]
        raise frame.error("LANG003", cause, remedy, node) from None
    return handler(frame, node, *args, **kwargs)


def _length(frame: Frame, node: ast.expr) -> Any:
    seen = view(frame, node)
    if type(seen) is Place and type(seen.value) is Group:
        return len(seen.value)
    if isinstance(seen, (Place, *LINEAR)):
        raise frame.mismatch(node, "a named array", frame.take(seen, node))
    return frame.run_python(node, len, seen)


def _grow(frame: Frame, node: ast.Call, method: ast.Attribute) -> None:
    if len(node.args) != 1 or node.keywords:
        raise frame.error("LANG003", f"`{method.attr}` takes one argument", "give it one", node)
    value = frame.evaluate(node.args[0])
    added = [value] if method.attr == "append" else listed(frame, value, node.args[0])
    seen = view(frame, method.value)
    if type(seen) is not Place or type(seen.value) is not Group:
        assign(frame, method.value, gathered([*own_list(frame, method.value), *added]))
        return
    if any(home[0] == seen.path[0] for home in frame.homes.values()):
        cause = f"the borrowed array `{spelled(method.value)}` cannot grow"
        raise frame.error("LANG006", cause, "put the new qubits in a list of their own", node)
    for item in added:
        seen.value.append(None)
        index = len(seen.value) - 1
        frame.put(Place(seen.value, index, (*seen.path, index)), item, node)


def _refuse_unassigned(frame: Frame, callee: Definition, node: ast.Call) -> None:
    declared = result_type(callee, None)
    if declared is not None and declared.mentions("qubit"):
        cause = f"`{callee.name}` has an explicit return type, so its result must be assigned"
        count = len(declared.items) if declared.kind == "tuple" else 1
        names = ", ".join("abcdefgh"[:count]) if count > 1 else "q"
        annotation = callee.syntax.returns
        notes = (
            [(annotation, "declared here")] if annotation and callee.source is frame.source else []
        )
        remedy = f"name what it returns, as in `{names} = {spelled(node)}`"
        raise frame.error("LANG008", cause, remedy, node, "the result is dropped", notes)


def invoke(
    frame: Frame, callee: Operation, args: list[Any], kwargs: dict[str, Any], node: Syntax
) -> Any:
    if isinstance(callee, StandardGate):
        return _gate(frame, callee.name, args, kwargs, node)
    if isinstance(callee, Modified):
        return _modified(frame, callee, args, kwargs, node)
    assert isinstance(callee, Definition)
    return _routine(frame, callee, args, kwargs, node)


def argument_node(node: Syntax, position: int) -> Syntax:
    plain = isinstance(node, ast.Call) and not any(isinstance(a, ast.Starred) for a in node.args)
    return (
        node.args[position]
        if isinstance(node, ast.Call) and plain and position < len(node.args)
        else node
    )


def _gate(frame: Frame, name: str, args: list[Any], kwargs: dict[str, Any], node: Syntax) -> Any:
    """Arrays of one length apply the gate once for each position."""
    qubit_count, angle_count = GATES[name][:2]
    if kwargs or len(args) != qubit_count + angle_count:
        wanted = [
            f"{n} {noun}{'s' * (n > 1)}"
            for n, noun in ((angle_count, "angle"), (qubit_count, "qubit"))
            if n
        ]
        given = len(args) + len(kwargs)
        cause = f"`{name}` takes {' and then '.join(wanted)}, but is given {given} arguments"
        raise frame.error("LANG003", cause, "give them in that order, without names", node)
    angles, operands = args[:angle_count], args[angle_count:]
    rows = [[operand.wire for operand in operands if type(operand) is Qubit]]
    if len(rows[0]) < qubit_count:
        for position, angle in enumerate(angles):
            if not isinstance(angle, Measured):
                frame.angle(angle, argument_node(node, position))
        for position, operand in enumerate(operands, angle_count):
            if not all(type(leaf) is Qubit for leaf in leaves(operand)):
                raise frame.mismatch(argument_node(node, position), "a qubit", operand)
        columns = [wires_of(operand) for operand in operands]
        if len(set(map(len, columns))) > 1:
            cause = f"the operands of `{name}` differ in length"
            raise frame.error("LANG003", cause, "give arrays of one length, or use a loop", node)
        rows = [list(row) for row in zip(*columns, strict=True)]

    def emit(values: list[Any]) -> None:
        params = [frame.angle(value, argument_node(node, i)) for i, value in enumerate(values)]
        op = _standard_gate(name, tuple(params))
        for wires in rows:
            frame.emitter.add(op, wires, frame.span(node))

    if angles:
        for_each_outcome(frame, angles, emit, node)
    else:
        emit(angles)
    return operands[0] if qubit_count == 1 else Group(operands)


def for_each_outcome(
    frame: Frame, values: list[Any], emit: Callable[[list[Any]], None], node: Syntax
) -> None:
    """Emits nodes for angles that may be measured: once under each condition that they meet."""
    position = next((i for i, value in enumerate(values) if isinstance(value, Measured)), None)
    if position is None:
        emit(values)
        return
    emitter, span = frame.emitter, frame.span(node)
    table = apply(frame, lambda value: value, [values[position]], node)
    for case in dict.fromkeys(table.values) if type(table) is Table else ():
        test = apply(frame, partial(lambda a, b: a == b, case), [table], node)
        with emitter.nested() as block:
            for_each_outcome(frame, [*values[:position], case, *values[position + 1 :]], emit, node)
        if not isinstance(test, Measured):
            emitter.inline(block, {})
        elif block:
            condition = classical.comparison(emitter, test, span)
            classical.guarded(emitter, condition, [emitter.close(block, "if", span)], span)


def require_unitary(frame: Frame, block: Block, user: str, node: Syntax) -> None:
    for op, _, span, _ in block.nodes:
        inner = [frame.compiler.routines[part.routine] for part in op.parts]
        effects = {op.effect}.union(*(routine.effects for routine in inner)) - {None, "fence"}
        if effects or any(routine.kind not in UNITARY_KINDS for routine in inner):
            found = (
                f"has the effects {', '.join(sorted(map(str, effects)))}" if effects else "is not"
            )
            cause = f"`{user}` needs unitary operations, and this {found}"
            remedy = "move it outside; for work qubits use `with ancilla(n) as a:`"
            error = InputError("LANG011", cause, remedy)
            raise frame.source.locate(error, *Span.unpack(span)[:2])


def _modified(
    frame: Frame, callee: Modified, args: list[Any], kwargs: dict[str, Any], node: Syntax
) -> Any:
    emitter, span = frame.emitter, frame.span(node)
    user = "adjoint" if callee.exponent is None else "power"
    with emitter.nested() as block:
        result = invoke(frame, callee.base, args, kwargs, node)
        require_unitary(frame, block, user, node)
        returned, base = wires_of(result), callee.base
        while isinstance(base, Modified):
            base = base.base
        names = base.signature.parameters if isinstance(base, Definition) else ()
        given = wires_of([args, [kwargs[name] for name in names if name in kwargs]])
        moves = dict(zip(returned, given, strict=True)) if returned else {}
        # A routine that returns its qubits in another order is a permutation, to be undone too.
        emitter.rearrange(moves, span)
    if block.nodes:
        fields: Any = {} if callee.exponent is None else {"exponent": callee.exponent}
        emitter.structure(
            Power if fields else Adjoint, [emitter.close(block, user, span)], span, **fields
        )
    elif block.phase and callee.exponent is not None:
        raise frame.error("LANG003", "`power` needs a qubit to act on", "use `gphase`", node)
    else:
        emitter.block.phase -= block.phase
    return rewired(result, lambda wire: moves.get(wire, wire))


def _routine(
    frame: Frame, callee: Definition, args: list[Any], kwargs: dict[str, Any], node: Syntax
) -> Any:
    emitter = frame.emitter
    binding = bind(frame, callee, args, kwargs, node)
    instance = frame.compiler.instance(callee, binding.parameters, (frame.source, node))
    wires = dict(binding.wires)
    kept = set(bits_of(instance.result))
    for wire in instance.wires:
        if wire not in wires and wire >= 0:
            wires[wire] = emitter.spare_qubit()
            frame.made[wires[wire]] = node
        elif wire not in wires:
            spare = wire not in kept and emitter.free_bits
            wires[wire] = emitter.free_bits.pop() if spare else emitter.new_bit()
    routine = instance.routine
    angles = dict(zip(routine.params, binding.angles, strict=True))
    lives = {wires[wire]: life for wire, life in instance.lives.items()}
    if instance.wires:
        operands = [wires[wire] for wire in instance.wires]
        emitter.add(routine.call(*binding.angles), operands, frame.span(node), lives)
    elif routine.body is not None:
        emitter.block.phase += routine.body.phase.substitute(angles)
    frame.release(wire for wire in reversed(lives) if not lives[wire][1])
    scratch = [w for w in instance.wires if w < 0 and w not in kept and w not in binding.wires]
    emitter.free_bits += [wires[wire] for wire in reversed(scratch)]
    result = rewired(instance.result, wires.__getitem__)
    if instance.style == "implicit":
        return Group(binding.lent) if len(binding.lent) > 1 else next(iter(binding.lent), None)
    if instance.style == "classical":
        frame.give_back(binding.lent, node)
    for wire in wires_of(result):
        frame.taken_from.pop(wire, None)
    return substituted(result, angles) if angles else result


def _python_call(
    frame: Frame, function: Any, args: list[Any], kwargs: dict[str, Any], node: ast.Call
) -> Any:
    if function in (list, tuple, reversed) and len(args) == 1 and not kwargs:
        items = listed(frame, args[0], node)
        return gathered(
            items[::-1] if function is reversed else items, tuple if function is tuple else list
        )
    if wires_of([args, list(kwargs.values())]):
        cause = f"`{spelled(node.func)}` is plain Python, and cannot take qubits"
        remedy = "put `@routine` on it, and import gates from `qvouch.lang`"
        raise frame.error("LANG003", cause, remedy, node)
    if function in (sum, any, all) and len(args) == 1 and not kwargs:
        items = listed(frame, args[0], node)
        if function is sum:
            return reduce(lambda a, b: binary(frame, ast.Add, a, b, node), items, 0)
        kind = ast.BitOr if function is any else ast.BitAnd
        truths = (truth(frame, item, node) for item in items)
        return reduce(lambda a, b: binary(frame, kind, a, b, node), truths, function is all)
    if function is pow and len(args) == 2 and not kwargs:
        return binary(frame, ast.Pow, args[0], args[1], node)
    name = getattr(function, "__name__", "")
    name = _FUNCTION_NAMES.get(name, name)
    library = getattr(function, "__module__", None) == "math" or type(function).__name__ == "ufunc"
    if len(args) == 1 and not kwargs and isinstance(args[0], int | Fraction | Angle):
        if function is float and type(args[0]) is Angle:
            return args[0]
        if library and name in FUNCTIONS:
            result = exact(Angle.apply(name, args[0]))
            whole = name in ("floor", "trunc") and not Angle.of(args[0]).symbols
            return (
                function(float(args[0]) if type(args[0]) is Angle else args[0]) if whole else result
            )

    def run(positional: list[Any], named: list[Any]) -> Any:
        given = [positional, named]
        numeric = library or function in (int, round)
        if numeric or function in _EXACT_FUNCTIONS:
            frame.constant(given, node)
        if function in (min, max) and len(positional) > 1 and not named:
            return function(
                positional, key=lambda value: float(value) if type(value) is Angle else value
            )
        if function is abs and [type(value) for value in positional] == [Angle]:
            return positional[0] * (-1 if float(positional[0]) < 0 else 1)
        if (
            function not in _EXACT_FUNCTIONS
            and getattr(function, "__module__", "") != Operation.__module__
        ):
            given = mapped(given, lambda leaf: float(leaf) if type(leaf) is Fraction else leaf)
        if numeric:
            given = mapped(given, lambda leaf: float(leaf) if type(leaf) is Angle else leaf)
        return imported(function(*given[0], **dict(zip(kwargs, given[1], strict=True))))

    return apply(frame, run, [args, list(kwargs.values())], node)
