"""How long a program takes on a target."""

from collections.abc import Mapping
from fractions import Fraction

from qvouch.errors import InputError
from qvouch.ir import ops
from qvouch.ir.circuit import Circuit
from qvouch.ir.resources import longest_path
from qvouch.ir.routine import Routine
from qvouch.ir.target import TICKS, Target

_NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}


def _stated_ticks(op: ops.Delay | ops.Box, target: Target) -> int:
    unit = target.dt if op.unit == "dt" else _NANOSECONDS[op.unit]
    if unit is None and op.duration:
        cause = f"a {op.name} is timed in dt, and the target {target.name!r} does not define that"
        raise InputError("TRGT006", cause, "give dt in the target, in nanoseconds")
    return round((op.duration or 0) * (unit or 0) * TICKS)


def duration(what: ops.Op | Circuit, target: Target, routines: Mapping[str, Routine]) -> Fraction:
    """The nanoseconds that it takes if each node starts as soon as its operands are free.

    A block holds all of its operands, a conditional for its longer branch, a loop to its bound.
    """
    known: dict[str, int] = {}

    def of_circuit(circuit: Circuit) -> int:
        return longest_path(circuit, {op: of_op(op) for op in circuit.table})

    def of_routine(name: str) -> int:
        if name not in known:
            known[name] = of_circuit(routines[name].body or Circuit())
        return known[name]

    def of_op(op: ops.Op) -> int:
        stated = _stated_ticks(op, target) if isinstance(op, ops.Delay | ops.Box) else 0
        if not isinstance(op, ops.Structural):
            name = "reset" if isinstance(op, ops.Prepare) else op.name
            return stated or int(target.durations.get(name, 0) * TICKS)
        each = [n * of_routine(p.routine) for p, n in zip(op.parts, op.runs(), strict=True)]
        at_once = isinstance(op, ops.Conditional | ops.DisjointGroup)
        return max(stated, max(each) if at_once else sum(each))

    return Fraction(of_op(what) if isinstance(what, ops.Op) else of_circuit(what), TICKS)
