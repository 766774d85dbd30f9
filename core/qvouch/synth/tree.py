"""The syntax tree of hybrid programs. Nodes are immutable values, and any part may be a hole.

No tree is deeper than MAX_DEPTH, which bounds every walk in this package. Long programs are
wide, not deep: a block holds any number of statements.
"""

from __future__ import annotations

import enum
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import attrs

from qvouch.synth.errors import malformed

__all__ = [
    "Apply", "Assign", "Block", "Call", "Cond", "Constant", "Element", "For", "Function", "Hole",
    "Input", "Let", "Measure", "Node", "Operation", "Pi", "Program", "Type", "Variable", "While",
]  # fmt: skip

MAX_DEPTH = 100


class Type(enum.StrEnum):
    """What a node is, and so what a hole takes. Only a BIT depends on a measurement."""

    INT = "int"
    ANGLE = "angle"
    BOOL = "bool"
    BIT = "bit"
    WIRE = "wire"
    STATEMENTS = "statements"


VALUE_TYPES = (Type.INT, Type.ANGLE, Type.BOOL)


@attrs.frozen
class Node:
    """The base of all nodes."""

    depth: int = attrs.field(init=False, eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        deepest = 0
        for child in self.children():
            if child.depth > deepest:
                deepest = child.depth
        if deepest >= MAX_DEPTH:
            raise malformed(
                f"the program nests more than {MAX_DEPTH} levels deep",
                "name some of its parts with variables or functions",
            )
        object.__setattr__(self, "depth", deepest + 1)

    def children(self) -> tuple[Node, ...]:
        """The nodes directly below, in source order."""
        return ()

    def with_children(self, children: Sequence[Any]) -> Node:
        """A copy whose children() are the given ones."""
        return self


@attrs.frozen
class Hole(Node):
    """A point of insertion. One of type STATEMENTS takes one or more statements."""

    type: Type


@attrs.frozen
class Constant(Node):
    """An int, a bool, a wire's or measured bit's index, or a rational angle in radians."""

    type: Type
    value: int | Fraction


@attrs.frozen
class Pi(Node):
    @property
    def type(self) -> Type:
        return Type.ANGLE


@attrs.frozen
class Variable(Node):
    name: str
    type: Type


@attrs.frozen
class Operation(Node):
    """Arithmetic, comparison or logic; scope.OPERATORS lists the typings."""

    operator: str
    operands: tuple[Expression, ...]
    type: Type

    def children(self) -> tuple[Node, ...]:
        return self.operands

    def with_children(self, children: Sequence[Any]) -> Node:
        return Operation(self.operator, tuple(children), self.type)


@attrs.frozen
class Element(Node):
    """An element of a vector. The index wraps around, so it is never out of range."""

    items: tuple[Expression, ...]
    index: Expression
    type: Type

    def children(self) -> tuple[Node, ...]:
        return (*self.items, self.index)

    def with_children(self, children: Sequence[Any]) -> Node:
        return Element(tuple(children[:-1]), children[-1], self.type)


@attrs.frozen
class Call(Node):
    """The value of a classical function."""

    name: str
    arguments: tuple[Expression, ...]
    type: Type

    def children(self) -> tuple[Node, ...]:
        return self.arguments

    def with_children(self, children: Sequence[Any]) -> Node:
        return Call(self.name, tuple(children), self.type)


Expression: TypeAlias = Hole | Constant | Pi | Variable | Operation | Element | Call
NO_SHIFT = Constant(Type.INT, 0)


@attrs.frozen
class Block(Node):
    statements: tuple[Statement, ...] = ()

    def children(self) -> tuple[Node, ...]:
        return self.statements

    def with_children(self, children: Sequence[Any]) -> Node:
        """A block among the children is spliced in."""
        statements: list[Statement] = []
        for child in children:
            if isinstance(child, Block):
                statements += child.statements
            else:
                statements.append(child)
        return Block(tuple(statements))


@attrs.frozen
class Apply(Node):
    """A gate, a quantum function, `reset` or `barrier`. The first `controls` wires control it.

    `shift` is added to every wire, modulo the number of qubits: wires can follow a loop variable
    and still stay distinct and in range.
    """

    name: str
    arguments: tuple[Expression, ...]
    wires: tuple[Expression, ...]
    controls: int = 0
    inverse: bool = False
    shift: Expression = NO_SHIFT

    def children(self) -> tuple[Node, ...]:
        return (*self.arguments, *self.wires, self.shift)

    def with_children(self, children: Sequence[Any]) -> Node:
        split = len(self.arguments)
        arguments, wires = tuple(children[:split]), tuple(children[split:-1])
        return Apply(self.name, arguments, wires, self.controls, self.inverse, children[-1])


@attrs.frozen
class Measure(Node):
    """Measures a wire in place, into one of the program's bits. Bits start at 0."""

    bit: Expression
    wire: Expression

    def children(self) -> tuple[Node, ...]:
        return (self.bit, self.wire)

    def with_children(self, children: Sequence[Any]) -> Node:
        return Measure(*children)


@attrs.frozen
class Let(Node):
    """Declares a variable, visible to the end of its block."""

    name: str
    value: Expression

    def children(self) -> tuple[Node, ...]:
        return (self.value,)

    def with_children(self, children: Sequence[Any]) -> Node:
        return Let(self.name, children[0])


@attrs.frozen
class Assign(Node):
    """Changes a variable that a Let declared."""

    name: str
    value: Expression

    def children(self) -> tuple[Node, ...]:
        return (self.value,)

    def with_children(self, children: Sequence[Any]) -> Node:
        return Assign(self.name, children[0])


@attrs.frozen
class Cond(Node):
    """Branches on a BOOL or on a measured BIT."""

    condition: Expression
    then: Block
    otherwise: Block = Block()

    def children(self) -> tuple[Node, ...]:
        return (self.condition, self.then, self.otherwise)

    def with_children(self, children: Sequence[Any]) -> Node:
        return Cond(*children)


@attrs.frozen
class For(Node):
    """Python's `for name in range(start, stop, step)`."""

    name: str
    start: Expression
    stop: Expression
    body: Block
    step: int = 1

    def children(self) -> tuple[Node, ...]:
        return (self.start, self.stop, self.body)

    def with_children(self, children: Sequence[Any]) -> Node:
        return For(self.name, children[0], children[1], children[2], self.step)


@attrs.frozen
class While(Node):
    """Repeats while the condition holds, and at most `limit` times."""

    condition: Expression
    limit: int
    body: Block

    def children(self) -> tuple[Node, ...]:
        return (self.condition, self.body)

    def with_children(self, children: Sequence[Any]) -> Node:
        return While(children[0], self.limit, children[1])


Statement: TypeAlias = Hole | Apply | Measure | Let | Assign | Cond | For | While


@attrs.frozen
class Function(Node):
    """Either a unitary on `qubits` wires, or (with none) a classical function with a `result`.

    It sees its parameters and earlier functions only, so no program is recursive.
    """

    name: str
    parameters: tuple[Variable, ...]
    qubits: int
    body: Block
    result: Expression | None = None

    def children(self) -> tuple[Node, ...]:
        return (self.body,) if self.result is None else (self.body, self.result)

    def with_children(self, children: Sequence[Any]) -> Node:
        return Function(self.name, self.parameters, self.qubits, *children)


@attrs.frozen
class Input:
    """An argument of the program, and the value that it has when the program is evaluated."""

    variable: Variable
    value: Constant


@attrs.frozen
class Program(Node):
    qubits: int
    body: Block
    bits: int = 0
    functions: tuple[Function, ...] = ()
    inputs: tuple[Input, ...] = ()

    def children(self) -> tuple[Node, ...]:
        return (*self.functions, self.body)

    def with_children(self, children: Sequence[Any]) -> Node:
        return Program(self.qubits, children[-1], self.bits, tuple(children[:-1]), self.inputs)
