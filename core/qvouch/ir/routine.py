"""A routine: a closed signature and one body."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Literal, TypeAlias

from attrs import frozen

from qvouch import limits
from qvouch.ir.angle import AngleLike
from qvouch.ir.circuit import Region
from qvouch.ir.ops import Call, Invocation, Op

Kind: TypeAlias = Literal["classical", "reversible", "coherent", "unitary", "measuring", "hybrid"]
UNITARY_KINDS = ("reversible", "coherent", "unitary")


@frozen
class Port:
    """A register of `size` wires, or a single wire if the size is None.

    The caller supplies every wire. The mode says whether a qubit holds a value on entry and on
    return: `borrow` on both, `owned` on entry only, `fresh` on return only, `local` on neither.
    """

    name: str
    size: int | None = None
    type: Literal["qubit", "bit"] = "qubit"
    mode: Literal["borrow", "owned", "fresh", "local"] = "borrow"

    @property
    def width(self) -> int:
        return 1 if self.size is None else self.size


@frozen
class Design:
    """What is known of a routine that was specified without a body.

    `specification` is its QREF description as JSON text. Only a routine with an `implementation`
    can run, and its body then calls that.
    """

    status: Literal["Unbound", "Assumed", "BoundToImplementation", "Certified"]
    specification: str
    implementation: str | None = None


@frozen(slots=False)
class Routine:
    """Its wires are those of its qubit ports, in order, and then those of its bit ports.

    A name that starts with `#` marks an anonymous block, such as a loop's body. A routine with
    no body is opaque, or design-only. `effects` covers those of the body and all that it runs.
    `adjoint` and `controlled` name routines declared to be those forms, the latter with one
    control as its first qubit. They are hints: nothing believes them without a proof.
    """

    name: str
    ports: tuple[Port, ...]
    body: Region | None
    params: tuple[str, ...] = ()
    kind: Kind = "unitary"
    effects: frozenset[str] = frozenset()
    generics: tuple[tuple[str, str | None], ...] = ()
    adjoint: str | None = None
    controlled: str | None = None
    design: Design | None = None
    span: int = 0

    @staticmethod
    def inferred(
        name: str,
        ports: Iterable[Port],
        body: Region | None,
        routines: Mapping[str, Routine],
        params: Iterable[str] = (),
        span: int = 0,
    ) -> Routine:
        """A routine with the least kind and effects that its body needs."""
        ports = tuple(ports)
        effects = frozenset({"fence"}) if body is None else effects_of(body, routines)
        kind: Kind = "unitary"
        if effects & {"classical", "boundary"}:
            kind = "hybrid"
        elif effects - {"fence"}:
            kind = "measuring"
        return Routine(name, ports, body, tuple(params), kind, effects, span=span)

    @cached_property
    def qubit_count(self) -> int:
        return sum(port.width for port in self.ports if port.type == "qubit")

    @cached_property
    def bit_count(self) -> int:
        return sum(port.width for port in self.ports if port.type == "bit")

    @property
    def wire_ports(self) -> list[Port]:
        """The ports in the order of their wires."""
        return sorted(self.ports, key=lambda port: port.type == "bit")

    @cached_property
    def wire_names(self) -> tuple[str, ...]:
        limits.spend(sum(port.width * (1 + (len(port.name) >> 6)) for port in self.ports))
        return tuple(
            port.name if port.size is None else f"{port.name}[{index}]"
            for port in self.wire_ports
            for index in range(port.width)
        )

    @property
    def ops(self) -> tuple[Op, ...]:
        """The distinct operations of its body, if it has one."""
        return () if self.body is None else self.body.table

    @cached_property
    def references(self) -> tuple[str, ...]:
        """The routines that it runs or declares, each once."""
        names = [part.routine for op in self.ops for part in op.parts]
        names += [name for name in (self.adjoint, self.controlled) if name is not None]
        return tuple(dict.fromkeys(names))

    def invocation(self, args: Iterable[AngleLike] = (), first: int = 0) -> Invocation:
        """Runs it on consecutive operands of a node."""
        return Invocation(self.name, args, range(first, first + self.qubit_count + self.bit_count))

    def call(self, *args: AngleLike) -> Call:
        return Call(self.qubit_count, self.bit_count, (self.invocation(args),))


def effects_of(body: Region, routines: Mapping[str, Routine]) -> frozenset[str]:
    """The effects of a body's own nodes, and those that the routines it runs declare."""
    own = frozenset(op.effect for op in body.table if op.effect is not None)
    return own.union(*(routines[part.routine].effects for op in body.table for part in op.parts))
