"""Short-lived views of a routine that is being edited."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Sequence
from operator import index
from typing import Any, TypeAlias, overload

from qvouch._kernels import ffi, lib
from qvouch.check.workspace import Workspace, accepted, copied
from qvouch.errors import Rejected
from qvouch.ir.angle import Angle
from qvouch.ir.circuit import frozen_array, ints
from qvouch.ir.ops import Instruction, Op


class Node:
    """One node. It can still be read after it has been removed, but not edited."""

    __slots__ = ("_workspace", "number", "op")

    def __init__(self, workspace: Workspace, number: int) -> None:
        self._workspace = workspace
        self.number = number
        self.op: Op = workspace.ops[accepted(lib.qv_code(workspace.graph, number))]

    @property
    def name(self) -> str:
        return self.op.name

    @property
    def params(self) -> tuple[Angle, ...]:
        return self.op.params

    @property
    def wires(self) -> tuple[int, ...]:
        """Its qubits, then its bits."""
        pointer = lib.qv_wires(self._workspace.graph, self.number)
        return tuple(ffi.unpack(pointer, self.op.qubit_count + self.op.bit_count))

    @property
    def qubits(self) -> tuple[int, ...]:
        return self.wires[: self.op.qubit_count]

    @property
    def bits(self) -> tuple[int, ...]:
        return self.wires[self.op.qubit_count :]

    @property
    def instruction(self) -> Instruction:
        return Instruction(self.op, self.wires)

    @property
    def span(self) -> int:
        """Where it came from, in the packed form that circuits hold."""
        return int(lib.qv_span(self._workspace.graph, self.number))

    @property
    def removed(self) -> bool:
        return bool(lib.qv_code(self._workspace.graph, self.number) < 0)

    def __eq__(self, other: object) -> bool:
        same_editor = isinstance(other, Node) and self._workspace is other._workspace
        return same_editor and hash(other) == self.number

    def __hash__(self) -> int:
        return self.number

    def __repr__(self) -> str:
        return f"<Node {self.number}: {self.name} on {self.wires}>"


class NodeList(Sequence[Node]):
    """Nodes that are made only when asked for; by then they must not have been removed."""

    __slots__ = ("_workspace", "numbers")

    def __init__(self, workspace: Workspace, numbers: Sequence[int]) -> None:
        self._workspace = workspace
        self.numbers = numbers

    def __len__(self) -> int:
        return len(self.numbers)

    @overload
    def __getitem__(self, place: int) -> Node: ...
    @overload
    def __getitem__(self, place: slice) -> NodeList: ...
    def __getitem__(self, place: int | slice) -> Node | NodeList:
        if isinstance(place, slice):
            return NodeList(self._workspace, self.numbers[place])
        return Node(self._workspace, self.numbers[place])


Nodes: TypeAlias = Iterable[Node | int]
_ARRAYS = (array, memoryview)


def numbers_of(nodes: Nodes, workspace: Workspace) -> Any:
    """A list or a C array."""
    if type(nodes) is NodeList and nodes._workspace is workspace:
        nodes = nodes.numbers
    if isinstance(nodes, _ARRAYS):
        return ints(frozen_array(nodes))
    if isinstance(nodes, Node):
        raise TypeError("give a list of nodes, as in editor.replace([node], [gate])")
    numbers = []
    for node in nodes:
        if type(node) is Node and node._workspace is workspace:
            numbers.append(node.number)
        elif isinstance(node, Node):
            raise Rejected("WTRN003", "a node is from another editor", "look it up again here")
        else:
            numbers.append(node if 0 <= index(node) < 1 << 31 else accepted(lib.QV_NO_SUCH_NODE))
    return numbers


class Window:
    """Some nodes and idle edges, cut out as a circuit of their own.

    Node i of `circuit` is `nodes[i]`, and its wire j is a stretch of the routine's wire
    `wires[j]`. Its wires are numbered by first use, idle edges last. A qubit that leaves a
    non-convex window and comes back has two of them.
    """

    def __init__(self, workspace: Workspace, idle: Sequence[int] = ()) -> None:
        cut = workspace.last_window
        numbers = copied(cut.nodes, cut.node_count)
        self.circuit = workspace.window_circuit()
        self.nodes = NodeList(workspace, frozen_array(numbers))
        self.wires: tuple[int, ...] = tuple(frozen_array(copied(cut.segment_wires, cut.width)))
        self._workspace = workspace
        self._idle = tuple(idle)
        self._operands = frozen_array(numbers + frozen_array(idle).tobytes())

    @property
    def spans(self) -> list[int]:
        """Where each node came from, for a routine that is to be made of them."""
        return [lib.qv_span(self._workspace.graph, number) for number in self.nodes.numbers]

    def _cut_again(self, workspace: Workspace) -> Any:
        """Makes it the workspace's last window, and returns its operands."""
        operands = ints(self._operands)
        if self._workspace is workspace:
            workspace.cut(operands, len(self), len(self._idle) // 2)
            if workspace.last_window.width == len(self.wires):
                return operands
        raise Rejected("WTRN003", "the window is out of date", "cut it out again after other edits")

    def __len__(self) -> int:
        return len(self.circuit)

    def __repr__(self) -> str:
        return f"<Window of {len(self)} nodes on wires {self.wires}>"
