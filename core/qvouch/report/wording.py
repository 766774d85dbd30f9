"""Operations, places and steps in words."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

from qvouch.check.evidence import Claim
from qvouch.ir import ops
from qvouch.ir.angle import Angle
from qvouch.ir.circuit import Circuit
from qvouch.ir.program import Program
from qvouch.ir.span import PLACE_MASK, REASON_SHIFT, Reason, Span
from qvouch.report.text import clipped

LONGEST_ANGLE = 24
_REASONS = {int(reason): reason.name.lower().replace("_", " ") for reason in Reason if reason}


def angle_text(angle: Angle) -> str:
    """Exact, unless that would be too long to read."""
    text = str(angle)
    if len(text) <= LONGEST_ANGLE:
        return text
    if not angle.symbols and abs(angle.rational) + abs(angle.pi) < 10**300:
        return f"~{angle.evaluate():.6g}"
    return clipped(text, LONGEST_ANGLE)


def _applied(name: str, angles: Sequence[Angle]) -> str:
    return f"{name}({', '.join(map(angle_text, angles))})" if angles else name


def op_text(op: ops.Op) -> str:
    if not op.parts:
        return _applied(op.name, op.params)
    parts = ", ".join(_applied(part.routine, part.args) for part in op.parts)
    return parts if isinstance(op, ops.Call) else f"{modifier_text(op)} {parts}"


def modifier_text(op: ops.Op) -> str:
    """What a structural node does with its parts."""
    if isinstance(op, ops.Repeat):
        return f"repeat {op.count:,} x"
    if isinstance(op, ops.Power):
        return f"pow({op.exponent})"
    if isinstance(op, ops.Conditional | ops.While):
        keyword = "while" if isinstance(op, ops.While) else "if"
        return f"{keyword} {op.condition.comparator} {op.condition.value}"
    return op.name.replace("_", " ")


def statement(op: ops.Op, wires: Sequence[str]) -> str:
    shown = [*wires[:8], f"... ({len(wires)} wires)"] if len(wires) > 9 else wires
    return f"{op_text(op)} {', '.join(shown)}"


def circuit_text(circuit: Circuit, limit: int) -> str:
    """Its first statements, on wires named by number."""
    parts = [f"{statement(op, [f'w{w}' for w in wires])};" for op, wires in islice(circuit, limit)]
    if len(circuit) > limit:
        parts.append(f"... ({len(circuit):,} nodes on {circuit.width:,} wires)")
    if circuit.phase:
        parts.append(f"gphase({angle_text(circuit.phase)});")
    return " ".join(parts) or "(nothing)"


def claim_text(claim: Claim) -> str:
    return f"{claim.evidence} {claim.name}".strip()


def reason_text(span: int) -> str | None:
    return _REASONS.get(span >> REASON_SHIFT)


def file_and_line(program: Program, span: int) -> tuple[int, int] | None:
    """Any number will do, for nothing checks the span of a node that a later step removes."""
    line, _, file, _ = Span.unpack(span & PLACE_MASK)
    return (file, line) if line and file < len(program.sources) else None


def place_text(program: Program, span: int) -> str:
    if place := file_and_line(program, span):
        return f"{program.sources[place[0]].name}:{place[1]}"
    return f"generated ({reason_text(span)})"
