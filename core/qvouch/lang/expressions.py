"""Expressions other than calls."""

import ast
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any

from qvouch import limits
from qvouch.ir.angle import Angle
from qvouch.ir.ops import COMPARATORS
from qvouch.lang import classical
from qvouch.lang.frame import EXPRESSIONS, Frame, handles
from qvouch.lang.source import Syntax, spelled
from qvouch.lang.values import (
    LINEAR,
    SEQUENCES,
    Comparison,
    Group,
    Index,
    Measured,
    Place,
    Places,
    Qubit,
    as_angle,
    bits_of,
    exact,
    gathered,
    imported,
    wires_of,
)


def _divide(left: Any, right: Any) -> Any:
    whole = isinstance(left, int) and isinstance(right, int)
    return exact(Angle.of(left) / right) if whole else left / right


def _power(base: Any, exponent: Any) -> Any:
    if not isinstance(base, int | Fraction) or not isinstance(exponent, int | Fraction):
        return base**exponent
    result = exact(Angle.of(base) ** exponent)
    return (
        int(result) if isinstance(base, int) and type(exponent) is int and exponent >= 0 else result
    )


def _shift(value: Any, count: Any) -> Any:
    limits.NUMBER_BITS.check(operator.index(count))
    return value << count


def _multiply(left: Any, right: Any) -> Any:
    for items, count in ((left, right), (right, left)):
        if isinstance(items, list | tuple | str) and isinstance(count, int):
            limits.WIRES.check(len(items) * count)
    product = left * right
    if isinstance(product, int):
        limits.NUMBER_BITS.check(product.bit_length())
    return product


def _floor_divide(left: Any, right: Any) -> Any:
    if isinstance(left, Angle) or isinstance(right, Angle):
        quotient = Angle.of(left) / right
        if quotient.symbols:
            return Angle.apply("floor", quotient)
        return math.floor(quotient.rational if quotient.is_rational else float(quotient))
    return left // right


def _remainder(left: Any, right: Any) -> Any:
    if isinstance(left, Angle) or isinstance(right, Angle):
        return left - right * _floor_divide(left, right)
    return left % right


_BINARY: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: _multiply,
    ast.Div: _divide,
    ast.FloorDiv: _floor_divide,
    ast.Mod: _remainder,
    ast.Pow: _power,
    ast.LShift: _shift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.MatMult: operator.matmul,
}
# The operators that angles have too, and so keep a loop's index as a formula.
_FORMULAS: dict[type, Any] = {
    op: _BINARY[op] for op in (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow)
}
_FORMULAS |= {ast.FloorDiv: _floor_divide, ast.Mod: _remainder, ast.LShift: lambda a, b: a * 2**b}
_NUMBERS = {bool, int, Fraction, Angle, Index}
_UNARY: dict[type, Callable[[Any], Any]] = {ast.UAdd: lambda a: a, ast.Invert: operator.invert}
_SYMBOLS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}
_RELATIONS: dict[type, Callable[[Any, Any], Any]] = {
    **{kind: COMPARATORS[symbol] for kind, symbol in _SYMBOLS.items()},
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}


@lru_cache(maxsize=1 << 14, typed=True)
def _arithmetic(function: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    """Exact arithmetic is slow, and programs repeat the same few sums."""
    return exact(function(left, right))


def apply(frame: Frame, function: Callable[..., Any], operands: Sequence[Any], node: Syntax) -> Any:
    """A Python function of compile-time or measured values."""
    operands = [frame.concrete(frame.classical(operand, node)) for operand in operands]
    if bits_of(operands):
        lift = partial(classical.lift, frame.emitter, function, operands, frame.span(node))
        return frame.run_python(node, lift)
    return exact(frame.run_python(node, function, *operands))


def binary(frame: Frame, kind: type, left: Any, right: Any, node: Syntax) -> Any:
    if kind is ast.Add and isinstance(left, SEQUENCES) and isinstance(right, SEQUENCES):
        limits.WIRES.check(len(left) + len(right))
        return gathered([*left, *right], tuple if type(left) is tuple else list)
    operands = (left, right)
    if kind in _FORMULAS and type(left) in _NUMBERS and type(right) in _NUMBERS:
        indices = [operand for operand in operands if type(operand) is Index]
        if not indices:
            return frame.run_python(node, _arithmetic, _BINARY[kind], left, right)

        def formula() -> Any:
            angles = (frame.angle(left, node), frame.angle(right, node))
            return frame.run_python(node, _arithmetic, _FORMULAS[kind], *angles)

        if not isinstance(left, int | Index) or not isinstance(right, int | Index):
            return formula()
        values = (o.value if type(o) is Index else o for o in operands)
        value = frame.run_python(node, _arithmetic, _BINARY[kind], *values)
        if not isinstance(value, int):
            return formula()
        return Index(value, indices[0].loops | indices[-1].loops, lambda: as_angle(formula()))
    if kind is ast.Mult and isinstance(left, SEQUENCES):
        return _multiply(frame.classical(left, node), frame.integer(right, node))
    return apply(frame, _BINARY[kind], operands, node)


def truth(frame: Frame, value: Any, node: Syntax) -> Any:
    """True, False, or a measured value that is one of them."""
    if isinstance(value, Measured):
        return classical.truth(frame.concrete(value))
    if isinstance(value, SEQUENCES) and not isinstance(value, LINEAR):
        return bool(value)
    return frame.run_python(node, bool, frame.constant(value, node))


@handles(EXPRESSIONS, ast.Constant)
def _constant(frame: Frame, node: ast.Constant) -> Any:
    return node.value if type(node.value) is int else exact(node.value)


@handles(EXPRESSIONS, ast.Name, ast.Subscript)
def _variable(frame: Frame, node: ast.expr) -> Any:
    if type(node) is ast.Subscript and type(node.value) is ast.Name:
        # `q[3]` is most of a program, and needs no place for the whole array.
        group: Any = frame.variables.get(node.value.id)
        index: Any = node.slice.value if type(node.slice) is ast.Constant else None
        is_element = type(group) is Group and type(index) is int and index < len(group)
        if is_element and type(group[index]) is Qubit:
            return frame.take(Place(group, index, (node.value.id, index)), node)
    return frame.take(view(frame, node), node)


def view(frame: Frame, node: ast.expr) -> Any:
    """Like `evaluate`, but gives the places of named qubits, and leaves cells unread."""
    if type(node) is ast.Name:
        return frame.look_up(node)
    if type(node) is not ast.Subscript:
        return frame.evaluate(node)
    base, key = view(frame, node.value), frame.evaluate(node.slice)
    if type(key) is int and type(base) is Place:
        group = base.value
        if type(group) is Group and 0 <= key < len(group):
            return frame.element(base, key)
    if type(base) is Group:
        cause = "indexing a result drops its other qubits"
        raise frame.error("LANG005", cause, "assign the whole result to a variable first", node)
    if type(base) is Place and type(base.value) is not Group:
        raise frame.mismatch(node.value, "an array", frame.take(base, node.value))
    if isinstance(base, Place | Places):
        chosen = positions(frame, len(base.value if isinstance(base, Place) else base), key, node)
        pick: Any = partial(frame.element, base) if isinstance(base, Place) else base.__getitem__
        return Places(map(pick, chosen)) if isinstance(chosen, range) else pick(chosen)
    if isinstance(key, Measured) or isinstance(base, Measured):
        return apply(frame, operator.getitem, (frame.take(base, node), key), node)
    return imported(frame.run_python(node, operator.getitem, base, frame.constant(key, node.slice)))


def positions(frame: Frame, length: int, key: Any, node: ast.Subscript) -> int | range:
    if isinstance(key, slice):
        chosen: range = frame.run_python(node, range(length).__getitem__, key)
        return chosen
    index = frame.integer(key, node.slice)
    if not -length <= index < length:
        cause = f"index {index} is out of range: `{spelled(node.value)}` has {length} elements"
        raise frame.error("LANG010", cause, "use an index below the length", node)
    return index % length


@handles(EXPRESSIONS, ast.Slice)
def _slice(frame: Frame, node: ast.Slice) -> slice:
    parts = (node.lower, node.upper, node.step)
    return slice(*(part and frame.integer(frame.evaluate(part), part) for part in parts))


@handles(EXPRESSIONS, ast.Attribute)
def _attribute(frame: Frame, node: ast.Attribute) -> Any:
    value = frame.evaluate(node.value)
    if isinstance(value, LINEAR):
        cause = f"qubits have no attribute `{node.attr}`"
        raise frame.error("LANG003", cause, "operations are functions, as in `h(q)`", node)
    return imported(frame.run_python(node, getattr, frame.constant(value, node.value), node.attr))


def spread(
    frame: Frame, nodes: Sequence[ast.expr], evaluate: Callable[[ast.expr], Any]
) -> list[Any]:
    """The values of a display's elements or a call's arguments, with `*` unpacked."""
    items: list[Any] = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            items += listed(frame, evaluate(node.value), node)
        else:
            items.append(evaluate(node))
    return items


def listed(frame: Frame, value: Any, node: Syntax) -> list[Any]:
    if type(value) is Place and type(value.value) is Group:
        return frame.elements(value)
    if not isinstance(value, SEQUENCES):
        iterator = frame.run_python(node, iter, frame.constant(frame.take(value, node), node))
        most = range(limits.ROUNDS.value + 1)
        value = frame.run_python(
            node, list, (item for _, item in zip(most, iterator, strict=False))
        )
        limits.ROUNDS.check(len(value))
    return [imported(item) for item in value]


@handles(EXPRESSIONS, ast.Tuple, ast.List)
def _display(frame: Frame, node: ast.Tuple | ast.List) -> Any:
    items = spread(frame, node.elts, frame.evaluate)
    return gathered(items, tuple if isinstance(node, ast.Tuple) else list)


@handles(EXPRESSIONS, ast.Starred)
def _starred(frame: Frame, node: ast.Starred) -> Any:
    raise frame.error("LANG002", "`*` is not supported here", "write out the elements", node)


@handles(EXPRESSIONS, ast.JoinedStr)
def _joined(frame: Frame, node: ast.JoinedStr) -> str:
    return "".join(map(frame.evaluate, node.values))


@handles(EXPRESSIONS, ast.FormattedValue)
def _formatted(frame: Frame, node: ast.FormattedValue) -> Any:
    value = frame.constant(frame.evaluate(node.value), node.value)
    value = float(value) if type(value) is Fraction else value
    conversion = f"!{chr(node.conversion)}" if node.conversion > 0 else ""
    specification = frame.evaluate(node.format_spec) if node.format_spec else ""
    return frame.run_python(node, f"{{{conversion}:{{}}}}".format, value, specification)


@handles(EXPRESSIONS, ast.BinOp)
def _binary(frame: Frame, node: ast.BinOp) -> Any:
    return binary(frame, type(node.op), frame.evaluate(node.left), frame.evaluate(node.right), node)


@handles(EXPRESSIONS, ast.UnaryOp)
def _unary(frame: Frame, node: ast.UnaryOp) -> Any:
    value = frame.evaluate(node.operand)
    if isinstance(node.op, ast.USub):
        return binary(frame, ast.Sub, 0, value, node)
    if not isinstance(node.op, ast.Not):
        return apply(frame, _UNARY[type(node.op)], [value], node)
    value = truth(frame, value, node.operand)
    if isinstance(value, Comparison):
        return Comparison(value.bits, classical.OPPOSITE[value.comparator], value.value)
    return apply(frame, operator.not_, [value], node)


def compare(frame: Frame, kind: type, left: Any, right: Any, node: Syntax) -> Any:
    left, right = frame.concrete(left), frame.concrete(right)
    if kind in _SYMBOLS and {type(left), type(right)} == {Measured, int}:
        symbol = _SYMBOLS[kind]
        if type(left) is int:
            left, right, symbol = right, left, _MIRRORED.get(symbol, symbol)
        if 0 <= right < 1 << len(left.bits):
            return Comparison(left.bits, symbol, right)
        return COMPARATORS[symbol](0, right)

    def relation(first: Any, second: Any) -> Any:
        if kind in _SYMBOLS and Angle in (type(first), type(second)):
            first, second = float(frame.constant(first - second, node)), 0
        elif kind in (ast.In, ast.NotIn) or isinstance(first, SEQUENCES):
            frame.constant([first, second], node)
        return _RELATIONS[kind](first, second)

    return apply(frame, relation, (left, right), node)


@contextmanager
def unnamed(frame: Frame, value: Any, node: Syntax) -> Iterator[Any]:
    """The place of a result whose qubits must all have moved on by the end."""
    if type(value) is not Group:
        yield value
        return
    name = f"({spelled(node)})" + "'" * sum(name[0] == "(" for name in frame.variables)
    frame.variables[name] = value
    yield Place(frame.variables, name, (name,))
    if wires_of(frame.variables.pop(name)):
        remedy = "assign them to a variable first, or consume each in the loop"
        raise frame.error("LANG005", "qubits that have no name are dropped", remedy, node)
