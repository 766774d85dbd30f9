"""What a node does. An operation's operands are its qubits, then its bits, and never none."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import lru_cache
from operator import eq, ge, gt, le, lt, ne
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple, Self

from attrs import evolve, field, frozen

from qvouch import limits
from qvouch.errors import InputError
from qvouch.ir.angle import Angle, AngleLike
from qvouch.ir.gate_table import GATES, Definition

# In the ports of an AncillaScope: a qubit that the scope itself provides.
ANCILLA = -1
COMPARATORS = {"==": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}


def _angles(values: Iterable[AngleLike]) -> tuple[Angle, ...]:
    angles = tuple(map(Angle.of, values))
    limits.spend(1 + (len(angles) >> 1))
    return angles


def _numbers(values: Iterable[int]) -> tuple[int, ...]:
    numbers = tuple(values)
    limits.spend(1 + (len(numbers) >> 3))
    return numbers


class Op:
    """An immutable operation. Equal operations mean the same within one program."""

    __slots__ = ()
    effect: ClassVar[str | None] = None

    if TYPE_CHECKING:

        @property
        def name(self) -> str: ...
        @property
        def qubit_count(self) -> int: ...
        @property
        def bit_count(self) -> int: ...
        @property
        def params(self) -> tuple[Angle, ...]: ...
        @property
        def parts(self) -> tuple[Invocation, ...]: ...
    else:
        qubit_count, bit_count, params, parts = 1, 0, (), ()

    def substitute(self, values: Mapping[str, Angle]) -> Self:
        """The same operation with symbols replaced in its angles."""
        return self

    def on(self, *wires: int) -> Instruction:
        return Instruction(self, wires)


class Instruction(NamedTuple):
    """An operation and the wires that it acts on."""

    op: Op
    wires: tuple[int, ...]

    @property
    def name(self) -> str:
        return self.op.name

    @property
    def params(self) -> tuple[Angle, ...]:
        return self.op.params

    @property
    def qubits(self) -> tuple[int, ...]:
        return self.wires[: self.op.qubit_count]

    @property
    def bits(self) -> tuple[int, ...]:
        return self.wires[self.op.qubit_count :]


@frozen(cache_hash=True)
class Gate(Op):
    """A standard gate."""

    name: str
    params: tuple[Angle, ...] = field(default=(), converter=_angles)

    def __attrs_post_init__(self) -> None:
        if self.name not in GATES or len(self.params) != GATES[self.name].param_count:
            cause = f"no standard gate {self.name!r} takes {len(self.params)} angles"
            raise InputError("WRGR005", cause, "see qvouch.gates for the gates and their angles")

    @property
    def qubit_count(self) -> int:
        return GATES[self.name].qubit_count

    @property
    def definition(self) -> Definition:
        return _define(self)

    def inverse(self) -> tuple[Gate, ...]:
        """Gates on the same operands whose product is the exact inverse."""
        invert = GATES[self.name].invert
        if invert is None:
            return (Gate(self.name, [-angle for angle in self.params]),)
        return tuple(Gate(name, params) for name, params in invert(*self.params))

    def substitute(self, values: Mapping[str, Angle]) -> Self:
        if not any(angle.symbols for angle in self.params):
            return self
        return type(self)(self.name, [angle.substitute(values) for angle in self.params])


@lru_cache(maxsize=1 << 16)
def _define(gate: Gate) -> Definition:
    return GATES[gate.name].define(*gate.params)


@frozen
class _Fieldless(Op):
    """Kinds that add no field are plain subclasses, since attrs takes a millisecond for each."""


class Measure(_Fieldless):
    """Measures a qubit in the Z basis, in place, and overwrites a bit with the outcome."""

    __slots__ = ()
    name = "measure"
    effect = "measure"
    bit_count = 1


class Reset(_Fieldless):
    """Measures a qubit and leaves it at zero."""

    __slots__ = ()
    name = "reset"
    effect = "reset"


class Prepare(_Fieldless):
    """A reset that starts the life of a qubit which held no value."""

    __slots__ = ()
    name = "prepare"
    effect = "prepare"


class Discard(_Fieldless):
    """Ends a qubit's life. Its state is left as it is, and only a Prepare may follow."""

    __slots__ = ()
    name = "discard"
    effect = "discard"


@frozen
class SetBit(Op):
    """Overwrites a bit with a constant."""

    name = "set_bit"
    effect = "classical"
    qubit_count = 0
    bit_count = 1
    value: bool


@frozen
class Barrier(Op):
    """The identity, which no gate may cross."""

    name = "barrier"
    effect = "fence"
    qubit_count: int


@frozen
class Delay(Op):
    """A barrier that lasts for some time."""

    name = "delay"
    effect = "fence"
    qubit_count: int
    duration: Fraction
    unit: Literal["dt", "ns", "us", "ms", "s"]


@frozen
class TargetBoundary(Op):
    """A fence at which the work so far goes to the target."""

    name = "target_boundary"
    effect = "boundary"
    qubit_count: int
    bit_count: int = 0
    label: str = ""


@frozen
class ClassicalContinuation(Op):
    """A fence at which the host resumes after the boundary of the same label, with these bits."""

    name = "classical_continuation"
    effect = "boundary"
    qubit_count: int
    bit_count: int = 0
    label: str = ""


@frozen(cache_hash=True)
class Invocation:
    """A routine, its angles, and for each of its wires the operand of the node that it runs on."""

    routine: str
    args: tuple[Angle, ...] = field(converter=_angles)
    ports: tuple[int, ...] = field(converter=_numbers)


@frozen
class Condition:
    """Compares with `value` the unsigned number in some operands, least significant bit first."""

    bits: tuple[int, ...] = field(converter=_numbers)
    value: int
    comparator: Literal["==", "!=", "<", "<=", ">", ">="] = "=="


@frozen(cache_hash=True)
class Structural(Op):
    """A node that runs routines. It is the identity on operands that its parts leave out."""

    qubit_count: int
    bit_count: int
    parts: tuple[Invocation, ...]

    @property
    def params(self) -> tuple[Angle, ...]:
        return tuple(angle for part in self.parts for angle in part.args)

    def runs(self) -> tuple[int, ...]:
        """The most times that each part runs when the node runs once."""
        return (1,) * len(self.parts)

    def substitute(self, values: Mapping[str, Angle]) -> Self:
        parts = (evolve(p, args=[a.substitute(values) for a in p.args]) for p in self.parts)
        return evolve(self, parts=tuple(parts))

    def renamed(self, names: Mapping[str, str]) -> Self:
        """The same node, running other routines in place of those in `names`."""
        parts = (evolve(p, routine=names.get(p.routine, p.routine)) for p in self.parts)
        return evolve(self, parts=tuple(parts))


class Call(Structural):
    """Runs its one part."""

    __slots__ = ()
    name = "call"


class Adjoint(Structural):
    """The inverse of its one unitary part."""

    __slots__ = ()
    name = "adjoint"


@frozen(cache_hash=True)
class Controlled(Structural):
    """Runs its one unitary part where the first operands are in `states`; False is open."""

    name = "controlled"
    states: tuple[bool, ...]


@frozen(cache_hash=True)
class Power(Structural):
    """The principal power of its one unitary part: eigenphases are taken in (-pi, pi]."""

    name = "power"
    exponent: Fraction


@frozen(cache_hash=True)
class Repeat(Structural):
    """Runs its one part `count` times.

    If `indexed`, the part's routine has one more parameter than the part has angles: it receives
    start, start + step, and so on. If the index selects operands, `rounds` has the ports for each
    round, and the part's own ports are those of the first.
    """

    name = "repeat"
    count: int
    indexed: bool = False
    start: int = 0
    step: int = 1
    rounds: tuple[tuple[int, ...], ...] = ()

    def runs(self) -> tuple[int, ...]:
        return (self.count,)

    def round(self, number: int) -> Invocation:
        """What runs in a round, counted from 0."""
        (part,) = self.parts
        index = (self.start + number * self.step,) if self.indexed else ()
        ports = self.rounds[number] if self.rounds else part.ports
        return Invocation(part.routine, (*part.args, *index), ports)


class ComputeUse(Structural):
    """Runs its first part, which is unitary, then its second, then the inverse of the first."""

    __slots__ = ()
    name = "compute_use"

    def runs(self) -> tuple[int, ...]:
        return (2, 1)


@frozen(cache_hash=True)
class AncillaScope(Structural):
    """Runs its one part with a new qubit at zero for each port that is ANCILLA.

    They must be shown to end at zero, unless the author has `asserted` it.
    """

    name = "ancilla_scope"
    asserted: bool = False


class Sequence(Structural):
    """Runs its parts in order."""

    __slots__ = ()
    name = "sequence"


class DisjointGroup(Structural):
    """Runs parts that share no operand."""

    __slots__ = ()
    name = "disjoint_group"


@frozen(cache_hash=True)
class StaticSelect(Structural):
    """Runs the part numbered `choice`. The verifier refuses a choice that is still open."""

    name = "static_select"
    choice: int | None = None

    def runs(self) -> tuple[int, ...]:
        return tuple(int(number == self.choice) for number in range(len(self.parts)))


@frozen(cache_hash=True)
class Conditional(Structural):
    """Runs its first part if the condition holds, and otherwise its second, if it has one."""

    name = "conditional"
    effect = "classical"
    condition: Condition


@frozen(cache_hash=True)
class While(Structural):
    """Runs its one part while the condition holds, which is assumed to be at most `bound` times."""

    name = "while"
    effect = "classical"
    condition: Condition
    bound: int

    def runs(self) -> tuple[int, ...]:
        return (self.bound,)


@frozen(cache_hash=True)
class Box(Structural):
    """Runs its one part behind a fence: nothing enters or leaves it."""

    name = "box"
    effect = "fence"
    duration: Fraction | None = None
    unit: Literal["dt", "ns", "us", "ms", "s"] = "dt"


# Every operation but Gate, by its name in files.
OP_TYPES: dict[str, type[Op]] = {
    vars(kind)["name"]: kind
    for kind in (
        *(Measure, Reset, Prepare, Discard, SetBit, Barrier, Delay),
        *(TargetBoundary, ClassicalContinuation, Call, Adjoint, Controlled, Power, Repeat),
        *(ComputeUse, AncillaScope, Sequence, DisjointGroup, StaticSelect, Conditional, While, Box),
    )
}
