"""Prints the nodes that run routines, by inverting the normal form that blocks.py describes.

A block that is in normal form is printed in place. Any other is given a name, and called.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, groupby
from typing import TYPE_CHECKING

from qvouch.formats.qasm import dialects, spelling
from qvouch.formats.qasm.blocks import spelled_phase
from qvouch.formats.qasm.frames import Frame, Place, is_ascending, linear, whole_register
from qvouch.formats.qasm.spelling import Names
from qvouch.ir import ops
from qvouch.ir.angle import Angle

if TYPE_CHECKING:
    from qvouch.formats.qasm.writer import Writer

# Blocks within a block may add this many lines to it. Shared ones could otherwise add 2^depth.
_INLINE_GROWTH = 100_000
_LONGEST_CONJUNCTION = 16
_OUT_OF_FORM = "{} with its operands or its body arranged as they are here"

_DESCRIPTIONS = {
    "while": "a 'while' loop",
    "set_bit": "an assignment to a bit",
    "box": "a box",
    "power": "a fractional power of these gates",
    "repeat": "a loop",
}


def _described(op: ops.Op) -> str:
    return _DESCRIPTIONS.get(op.name, f"a node of the kind '{op.name}'")


def _in_place(
    writer: Writer, frame: Frame, part: ops.Invocation, places: Sequence[Place], index: str = ""
) -> Frame | None:
    """The frame of a part's body, if reading it in place would give the same part."""
    routine = writer.program.routines[part.routine]
    body, params = routine.body, routine.params
    if body is None or not is_ascending(part.ports):
        return None
    if not index and places:
        size = writer.inline_sizes.get(routine.name)
        if size is None or size > len(body) + _INLINE_GROWTH:
            return None
        if len(body) == 1 and isinstance(body.table[0], ops.Call) and not body.phase:
            return None
    passed = [name for name in frame.symbols if Angle.symbol(name) in part.args]
    if part.args != tuple(map(Angle.symbol, passed)) or body.symbols != set(params):
        return None
    if len(set(body.wires)) < len(places):
        return None
    texts = [*(frame.symbols[name] for name in passed), *([index] if index else [])]
    symbols = dict(zip(params, texts, strict=True))
    names = Names(writer.version, (), frame.names)
    return Frame(routine, places, symbols, names, frame.indent + "  ", frame.in_gate)


def modified_head(writer: Writer, frame: Frame, op: ops.Structural) -> str:
    """The modifiers, name and angles of a node whose operands are in the order of its ports."""
    (part,) = op.parts
    controls = len(op.states) if isinstance(op, ops.Controlled) else 0
    if writer.version == 2 and not isinstance(op, ops.Call):
        raise writer.refuse(_described(op))
    if part.ports != tuple(range(controls, op.qubit_count + op.bit_count)):
        raise writer.refuse(_OUT_OF_FORM.format(_described(op)))
    modifier = _modifier(writer, op)
    inner = _sole_head(writer, frame, op) if modifier else None
    if inner is None:
        name = writer.declare(writer.program.routines[part.routine], as_gate=True)
        inner = writer.with_angles(frame, name, part.args)
    return modifier + inner


def _modifier(writer: Writer, op: ops.Structural) -> str:
    if isinstance(op, ops.Controlled):
        if not op.states:
            raise writer.refuse("a control of no qubits")
        runs = [(state, len(list(run))) for state, run in groupby(op.states)]
        return "".join(f"{'' if on else 'neg'}ctrl{f'({n})' * (n > 1)} @ " for on, n in runs)
    if isinstance(op, ops.Power):
        if op.exponent.denominator == 1:
            raise writer.refuse("a whole power that is not a repeat")
        return f"pow({spelling.number(op.exponent)}) @ "
    if isinstance(op, ops.Repeat):
        return f"pow({op.count}) @ "
    return "inv @ " if isinstance(op, ops.Adjoint) else ""


def _is_power(op: ops.Op) -> bool:
    return isinstance(op, ops.Repeat) and op == ops.Repeat(op.qubit_count, 0, op.parts, op.count)


def _sole_head(writer: Writer, frame: Frame, op: ops.Structural) -> str | None:
    """The head of the one node in a modifier's block, if it can follow the modifier."""
    (part,) = op.parts
    inner = _in_place(writer, frame, part, [Place("")] * len(part.ports))
    if inner is None or (body := inner.routine.body) is None:
        return None
    if not body:
        return (
            writer.with_angles(inner, "gphase", [body.phase]) if op.name == "controlled" else None
        )
    if len(body) > 1 or not is_ascending(body.wires):
        return None
    (only,) = body.table
    if (body.phase - spelled_phase(body)).modulo_turn():
        return None
    states = op.states if isinstance(op, ops.Controlled) else ()
    if (
        dialects.controlled_gate(only, states)
        if states
        else (isinstance(op, ops.Adjoint) and dialects.inverse_gate(only))
    ):
        return None
    if isinstance(only, ops.Gate):
        head = writer.gate_head(inner, only)
    elif isinstance(only, ops.Adjoint | ops.Controlled | ops.Power) or (
        isinstance(only, ops.Repeat)
        and _is_power(only)
        and only.count
        and only.parts[0].ports == tuple(body.wires)
    ):
        head = modified_head(writer, inner, only)
    else:
        return None
    return None if states and head.startswith(("ctrl ", "ctrl(", "negctrl ", "negctrl(")) else head


def write_structure(writer: Writer, frame: Frame, op: ops.Op, wires: list[int], node: int) -> None:
    places = [frame.places[wire] for wire in wires]
    if isinstance(op, ops.Call) and op.parts[0].ports == tuple(range(len(wires))):
        writer.line(frame, writer.call(frame, op.parts[0], places), node)
        return
    kinds = (ops.Conditional, ops.While, ops.Repeat, ops.Box, ops.Call)
    if not isinstance(op, kinds) or (writer.version == 2 and not isinstance(op, ops.Conditional)):
        raise writer.refuse(_described(op))
    used = set(chain.from_iterable(part.ports for part in op.parts))
    used.update(op.condition.bits if isinstance(op, ops.Conditional | ops.While) else ())
    used.update(chain.from_iterable(op.rounds) if isinstance(op, ops.Repeat) else ())
    if isinstance(op, ops.Call) or len(used) < len(wires) or not is_ascending(wires):
        raise writer.refuse(_OUT_OF_FORM.format(_described(op)))
    if isinstance(op, ops.Repeat):
        _write_repeat(writer, frame, op, places, node)
        return
    if isinstance(op, ops.Box):
        if not op.qubit_count or (op.duration is None and op.unit != "dt"):
            raise writer.refuse("a box without qubits, or with a unit and no duration")
        timing = "" if op.duration is None else f"[{spelling.duration(op.duration, op.unit)}]"
        opening = f"box{timing} {{"
    elif isinstance(op, ops.While):
        test = _condition(writer, frame, op.condition, places)
        opening = f"while ({test}) {{ // qvouch: at most {op.bound} rounds"
    elif writer.version == 2:
        _write_guarded(writer, frame, op, places, node)
        return
    else:
        opening = f"if ({_condition(writer, frame, op.condition, places)}) {{"
    for part in op.parts:
        writer.line(frame, opening, node)
        _write_part(writer, frame, part, [places[port] for port in part.ports], node)
        opening = "} else {"
    writer.line(frame, "}", node)


def _write_part(
    writer: Writer, frame: Frame, part: ops.Invocation, places: Sequence[Place], node: int
) -> None:
    inner = _in_place(writer, frame, part, places)
    if inner is not None:
        writer.body(inner)
    else:
        frame = frame._replace(indent=frame.indent + "  ")
        writer.line(frame, writer.call(frame, part, places), node)


def _write_guarded(
    writer: Writer, frame: Frame, op: ops.Conditional, places: Sequence[Place], node: int
) -> None:
    """Version 2 runs one operation if a whole register has some value."""
    register = whole_register([places[bit] for bit in op.condition.bits])
    if register is None or op.condition.comparator != "==" or len(op.parts) > 1:
        raise writer.refuse("this condition: it can only test that a whole register has a value")
    (part,) = op.parts
    own = [places[port] for port in part.ports]
    guard = f"if({register}=={op.condition.value}) "
    inner = _in_place(writer, frame, part, own)
    body = None if inner is None else inner.routine.body
    simple = (ops.Gate, ops.Measure, ops.Reset, ops.SetBit, ops.While, ops.Delay)
    if (
        inner is not None
        and body is not None
        and len(body) == 1
        and isinstance(body.table[0], simple)
    ):
        writer.body(inner._replace(indent=guard))
    elif part.routine not in writer.gate_like:
        raise writer.refuse("a condition around more than one gate, measurement or reset")
    else:
        writer.line(frame, guard + writer.call(frame, part, own), node)


def _condition(writer: Writer, frame: Frame, test: ops.Condition, places: Sequence[Place]) -> str:
    bits = [places[bit] for bit in test.bits]
    if not bits or test.value < 0:
        raise writer.refuse("a condition that does not depend on its bits")
    subject = whole_register(bits)
    fits = test.value.bit_length() <= len(bits) <= _LONGEST_CONJUNCTION
    if subject is None and fits and test.comparator in ("==", "!=")[: len(bits)]:
        terms = (f"{'' if test.value >> n & 1 else '!'}{bit.text}" for n, bit in enumerate(bits))
        return " && ".join(terms) if test.comparator == "==" else f"!({' && '.join(terms)})"
    if subject is None:
        subject = bits[0].text if len(bits) == 1 else writer.register(frame, bits)
    return f"{subject} {test.comparator} {test.value}"


def _write_repeat(
    writer: Writer, frame: Frame, op: ops.Repeat, places: Sequence[Place], node: int
) -> None:
    (part,) = op.parts
    own = [places[port] for port in part.ports]
    steady = op.rounds and len(set(op.rounds)) == 1
    if not op.count or not op.step or steady or not (op.indexed or (op.start, op.step) == (0, 1)):
        raise writer.refuse(_OUT_OF_FORM.format("a loop"))
    if frame.in_gate and _is_power(op):
        head = _sole_head(writer, frame, op) or writer.with_angles(
            frame, writer.declare(writer.program.routines[part.routine], as_gate=True), part.args
        )
        writer.line(frame, f"pow({op.count}) @ {head} {', '.join(p.text for p in own)};", node)
        return
    names = Names(writer.version, (), frame.names)
    index = names.new(next((name for name in "ijk" if name not in names), "i"))
    for number, column in enumerate(zip(*op.rounds, strict=True)):
        if len(set(column)) > 1:
            own[number] = Place(_selection(writer, frame, [places[p] for p in column], op, index))
    frame = frame._replace(names=names)
    step = "" if op.step == 1 else f"{op.step}:"
    last = op.start + (op.count - 1) * op.step
    writer.line(frame, f"for int {index} in [{op.start}:{step}{last}] {{", node)
    if not op.indexed:
        _write_part(writer, frame, part, own, node)
    elif (inner := _in_place(writer, frame, part, own, index)) is not None:
        writer.body(inner)
    else:
        raise writer.refuse(_OUT_OF_FORM.format("a loop"))
    writer.line(frame, "}", node)


def _selection(
    writer: Writer, frame: Frame, column: Sequence[Place], op: ops.Repeat, index: str
) -> str:
    """The wire that a port of a loop's body runs on, in terms of the index."""
    register, first = column[0].register, column[0].position
    stride = column[1].position - first
    if register is not None and all(
        (place.register, place.position) == (register, first + stride * number)
        for number, place in enumerate(column)
    ):
        name = register.name
    else:
        if len(set(column)) < len(column):
            raise writer.refuse("a loop that returns to a wire in no regular way")
        name, first, stride = writer.register(frame, column, named=True), 0, 1
    if stride % op.step == 0:
        return f"{name}[{linear(stride // op.step, index, first - stride // op.step * op.start)}]"
    return f"{name}[{linear(stride, f'(({linear(1, index, -op.start)}) / {op.step})', first)}]"
