"""The standard gates. Each has one definition, from which every checker takes its meaning.

The matrices are Qiskit's. Operand 0 is the lowest bit of a basis state's number.
"""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple, TypeAlias

from qvouch.ir.angle import PI, ZERO, Angle


class Basic(IntEnum):
    H = 0
    X = 1
    CX = 2
    ROTATE = 3


class Primitive(NamedTuple):
    """`x` and `z` are bit masks of operands.

    H and X act on `x`; CX has its target in `x` and its control in `z`. ROTATE is
    exp(-i angle P / 2), where P has X on `x`, Z on `z`, and Y on both.
    """

    kind: Basic
    x: int
    z: int = 0
    angle: Angle = ZERO


class Definition(NamedTuple):
    """The primitives in the order that they act, times exp(i phase)."""

    primitives: tuple[Primitive, ...] = ()
    phase: Angle = ZERO


def _sequence(*parts: Definition) -> Definition:
    phase = sum((part.phase for part in parts), ZERO)
    return Definition(tuple(p for part in parts for p in part.primitives), phase)


def _h(qubit: int) -> Definition:
    return Definition((Primitive(Basic.H, 1 << qubit),))


def _cx(control: int, target: int) -> Definition:
    return Definition((Primitive(Basic.CX, 1 << target, 1 << control),))


def _rotation(x: int, z: int, angle: Angle) -> Definition:
    return Definition((Primitive(Basic.ROTATE, x, z, angle),))


def _root(x: int, z: int, angle: Angle) -> Definition:
    """1 on the axis's +1 eigenspace and exp(i angle) on the other."""
    return Definition(_rotation(x, z, angle).primitives, angle / 2)


def _p(angle: Angle, qubit: int = 0) -> Definition:
    return _root(0, 1 << qubit, angle)


def _u(theta: Angle, phi: Angle, lam: Angle) -> Definition:
    return _sequence(_p(lam), _rotation(1, 1, theta), _p(phi))


def _controlled(gate: Definition, controls: int = 1) -> Definition:
    """A gate made of rotations, with new controls as its first operands."""
    for _ in range(controls):
        parts = [_p(gate.phase)] if gate.phase else []
        for _kind, x, z, angle in gate.primitives:
            parts.append(_rotation(x << 1, z << 1, angle / 2))
            parts.append(_rotation(x << 1, z << 1 | 1, -angle / 2))
        gate = _sequence(*parts)
    return gate


def _ch() -> Definition:
    return _sequence(_rotation(2, 2, -PI / 4), _controlled(_p(PI)), _rotation(2, 2, PI / 4))


def _t_ladder(target: int, *controls: int) -> Definition:
    """T and its inverse by turns on the target, with a CX from each control between them."""
    parts = [_p(PI / 4, target)]
    for index, control in enumerate(controls):
        parts += [_cx(control, target), _p(PI / 4 if index % 2 else -PI / 4, target)]
    return _sequence(*parts)


def _rc3x() -> Definition:
    outer = _sequence(_h(3), _t_ladder(3, 2), _h(3))
    return _sequence(outer, _cx(0, 3), _t_ladder(3, 1, 0, 1), outer)


_X = Definition((Primitive(Basic.X, 1),))
Named: TypeAlias = tuple[tuple[str, tuple[Angle, ...]], ...]


class GateType(NamedTuple):
    qubit_count: int
    param_count: int
    define: Callable[..., Definition]
    # Gates whose product is the exact inverse. None: the same gate, with its angles negated.
    invert: Callable[..., Named] | None = None


def _named(*names: str) -> Callable[[], Named]:
    return lambda: tuple((name, ()) for name in names)


def _euler_inverse(name: str) -> Callable[..., Named]:
    return lambda theta, phi, lam, *rest: ((name, (-theta, -lam, -phi, *(-r for r in rest))),)


GATES: dict[str, GateType] = {
    "id": GateType(1, 0, Definition),
    "u0": GateType(1, 1, lambda _: Definition()),
    "x": GateType(1, 0, lambda: _X),
    "y": GateType(1, 0, lambda: _root(1, 1, PI)),
    "z": GateType(1, 0, lambda: _p(PI)),
    "h": GateType(1, 0, lambda: _h(0)),
    "s": GateType(1, 0, lambda: _p(PI / 2), _named("sdg")),
    "sdg": GateType(1, 0, lambda: _p(-PI / 2), _named("s")),
    "t": GateType(1, 0, lambda: _p(PI / 4), _named("tdg")),
    "tdg": GateType(1, 0, lambda: _p(-PI / 4), _named("t")),
    "sx": GateType(1, 0, lambda: _root(1, 0, PI / 2), _named("sxdg")),
    "sxdg": GateType(1, 0, lambda: _root(1, 0, -PI / 2), _named("sx")),
    "rx": GateType(1, 1, lambda a: _rotation(1, 0, a)),
    "ry": GateType(1, 1, lambda a: _rotation(1, 1, a)),
    "rz": GateType(1, 1, lambda a: _rotation(0, 1, a)),
    "p": GateType(1, 1, _p),
    "u1": GateType(1, 1, _p),
    "u2": GateType(1, 2, lambda a, b: _u(PI / 2, a, b), lambda a, b: (("u2", (-b - PI, PI - a)),)),
    "u3": GateType(1, 3, _u, _euler_inverse("u3")),
    "u": GateType(1, 3, _u, _euler_inverse("u")),
    "cx": GateType(2, 0, lambda: _cx(0, 1)),
    "cy": GateType(2, 0, lambda: _controlled(_root(1, 1, PI))),
    "cz": GateType(2, 0, lambda: _controlled(_p(PI))),
    "ch": GateType(2, 0, _ch),
    "csx": GateType(2, 0, lambda: _controlled(_root(1, 0, PI / 2)), _named("cx", "csx")),
    "swap": GateType(2, 0, lambda: _sequence(_cx(0, 1), _cx(1, 0), _cx(0, 1))),
    "ecr": GateType(2, 0, lambda: _sequence(_rotation(2, 1, PI / 2), _X)),
    "crx": GateType(2, 1, lambda a: _controlled(_rotation(1, 0, a))),
    "cry": GateType(2, 1, lambda a: _controlled(_rotation(1, 1, a))),
    "crz": GateType(2, 1, lambda a: _controlled(_rotation(0, 1, a))),
    "cp": GateType(2, 1, lambda a: _controlled(_p(a))),
    "cu1": GateType(2, 1, lambda a: _controlled(_p(a))),
    "cu3": GateType(2, 3, lambda *a: _controlled(_u(*a)), _euler_inverse("cu3")),
    "cu": GateType(
        2, 4, lambda *a: _sequence(_p(a[3]), _controlled(_u(*a[:3]))), _euler_inverse("cu")
    ),
    "rxx": GateType(2, 1, lambda a: _rotation(3, 0, a)),
    "rzz": GateType(2, 1, lambda a: _rotation(0, 3, a)),
    "ccx": GateType(3, 0, lambda: _controlled(_root(1, 0, PI), 2)),
    "cswap": GateType(
        3, 0, lambda: _sequence(_cx(2, 1), _controlled(_root(1, 0, PI), 2), _cx(2, 1))
    ),
    "rccx": GateType(3, 0, lambda: _sequence(_h(2), _t_ladder(2, 1, 0, 1), _h(2))),
    "rc3x": GateType(4, 0, _rc3x, _named("rc3x", "rc3x", "rc3x")),
    "c3x": GateType(4, 0, lambda: _controlled(_root(1, 0, PI), 3)),
    "c3sqrtx": GateType(
        4, 0, lambda: _controlled(_root(1, 0, PI / 2), 3), _named("c3x", "c3sqrtx")
    ),
    "c4x": GateType(5, 0, lambda: _controlled(_root(1, 0, PI), 4)),
}

# A gate that is exactly another under controls, with the same angles: (that gate, how many).
CONTROLLED_GATES = {
    **{f"c{name}": (name, 1) for name in ("x", "y", "z", "h", "sx", "swap")},
    **{f"c{name}": (name, 1) for name in ("rx", "ry", "rz", "p", "u1", "u3")},
    "ccx": ("x", 2),
    "c3x": ("x", 3),
    "c4x": ("x", 4),
    "c3sqrtx": ("sx", 3),
}
CONTROLLED_NAMES = {form: name for name, form in CONTROLLED_GATES.items()}


def base_and_controls(name: str) -> tuple[str, int]:
    return CONTROLLED_GATES.get(name, (name, 0))
