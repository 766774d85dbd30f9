"""What a pass holds while it edits one routine."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from operator import is_
from typing import TYPE_CHECKING, Any

from attrs import evolve

from qvouch._kernels import lib
from qvouch.check import rulebook
from qvouch.check.workspace import SpliceRefused, Workspace, accepted, copied
from qvouch.errors import Rejected
from qvouch.formats.suggest import gate_choices
from qvouch.ir.angle import ZERO, AngleLike
from qvouch.ir.circuit import Circuit, Numbers, frozen_array, ints, zeros
from qvouch.ir.gate_table import GATES
from qvouch.ir.identity import plain
from qvouch.ir.ops import OP_TYPES, Gate, Op
from qvouch.ir.routine import Routine
from qvouch.ir.span import Reason
from qvouch.plugins.nodes import Node, NodeList, Nodes, Window, numbers_of
from qvouch.plugins.proposing import guess_sources
from qvouch.plugins.settings import BaseEditor, Session
from qvouch.plugins.splicing import DEFAULTS, Options, Replacement, Splicer

if TYPE_CHECKING:
    from qvouch.plugins.rules import Rule


class Editor(BaseEditor):
    """Reads and edits one routine's body. Every edit is checked as it is made.

    Wherever nodes are asked for, their numbers will do. `routine` is as it was when opened.
    """

    def __init__(self, session: Session, workspace: Workspace) -> None:
        super().__init__(session)
        self.routine: Routine = workspace.routine
        self._workspace = workspace
        self._splicer = Splicer(session, workspace)

    @cached_property
    def _graph(self) -> Any:
        return self._workspace.graph

    @property
    def exact(self) -> bool:
        """Whether a global phase matters here: below a control, or because the run says so."""
        return self._splicer.exact

    @property
    def runs(self) -> int:
        """The most times that this routine runs. An error here is charged that often."""
        return self._splicer.runs

    @property
    def error_left(self) -> Fraction:
        """How much error the steps in this routine may still add up to."""
        return self._splicer.error_left

    def __len__(self) -> int:
        return len(self._workspace)

    def nodes(self, *names: str) -> Iterator[Node]:
        """The nodes there are now, or those with these names, in a topological order.

        Nodes that are removed meanwhile are skipped.
        """
        for name in names:
            if not isinstance(name, str):
                raise TypeError('give names one by one, as in editor.nodes("s", "h")')
            if name not in GATES and name not in OP_TYPES:
                raise ValueError(f"no node is named {name!r}; {gate_choices(name)}")
        wanted = [not names or op.name in names for op in self._workspace.ops]
        numbers, codes, _, _ = self._workspace.export() if any(wanted) else ((),) * 4
        for number, code in zip(numbers, codes, strict=True):
            if wanted[code] and lib.qv_code(self._graph, number) >= 0:
                yield Node(self._workspace, number)

    def nodes_by_op(self) -> Mapping[Op, Sequence[int]]:
        """The numbers of the nodes with each operation, as arrays for `replace_many`."""
        numbers, codes, _, _ = self._workspace.export()
        groups = [array("i") for _ in self._workspace.ops]
        for number, code in zip(numbers, codes, strict=True):
            groups[code].append(number)
        return {op: group for op, group in zip(self._workspace.ops, groups, strict=True) if group}

    def _neighbour(self, node: Node | None, wire: int, forward: bool) -> Node | None:
        number = -1 if node is None else numbers_of((node,), self._workspace)[0]
        found = lib.qv_neighbour(self._graph, number, wire, forward)
        if found == lib.QV_MALFORMED:
            raise Rejected("WTRN003", f"wire {wire} is not one of {node or 'the routine'}'s")
        return Node(self._workspace, found - 1) if accepted(found) else None

    def next(self, node: Node, wire: int) -> Node | None:
        """The node after this one on one of its wires, or None at the wire's end."""
        return self._neighbour(node, wire, True)

    def previous(self, node: Node, wire: int) -> Node | None:
        return self._neighbour(node, wire, False)

    def first(self, wire: int) -> Node | None:
        return self._neighbour(None, wire, True)

    def last(self, wire: int) -> Node | None:
        return self._neighbour(None, wire, False)

    def is_convex(self, nodes: Nodes) -> bool:
        """Whether no path leaves the set and comes back."""
        numbers = numbers_of(nodes, self._workspace)
        return bool(
            accepted(lib.qv_is_convex(self._graph, numbers, len(numbers), lib.QV_AUTOMATIC))
        )

    def convex_hull(self, nodes: Nodes) -> list[Node]:
        """The nodes and all that lie on paths between them, in a topological order."""
        numbers = numbers_of(nodes, self._workspace)
        count = accepted(lib.qv_hull(self._graph, numbers, len(numbers)))
        return list(self.window(frozen_array(copied(lib.qv_found(self._graph), count))).nodes)

    def window(self, nodes: Nodes, idle: Iterable[tuple[int, Node | None]] = ()) -> Window:
        """Cuts nodes out. An idle edge is a wire and the node before it, or None at its start."""
        numbers, edges = numbers_of(nodes, self._workspace), []
        for wire, node in idle:
            edges += [wire, -1 if node is None else numbers_of((node,), self._workspace)[0]]
        operands = [*numbers, *edges] if edges else numbers
        self._workspace.cut(operands, len(numbers), len(edges) // 2, sort=True)
        return Window(self._workspace, edges)

    def view(self) -> Window:
        """The whole body as it now stands."""
        return self.window(self._workspace.export()[0])

    def blocks(
        self, max_qubits: int | None = None, where: Callable[[Op], bool] | None = None
    ) -> Iterator[Window]:
        """Splits the standard gates, or the operations that `where` picks, into maximal convex
        blocks. A block that has lost a node, or its convexity, to an edit meanwhile is skipped.
        """
        if max_qubits is not None and not 1 <= max_qubits <= 64:
            raise ValueError("max_qubits must be from 1 to 64, or None for any number")
        ops = self._workspace.ops
        allowed = [type(op) is Gate if where is None else bool(where(op)) for op in ops]
        numbers, starts = zeros(len(self)), zeros(len(self) + 1)
        arrays = (allowed, len(ops), max_qubits or 0, ints(numbers), ints(starts))
        for block in range(accepted(lib.qv_blocks(self._graph, *arrays)) if any(allowed) else 0):
            members = numbers[starts[block] : starts[block + 1]]
            # A block of any width is convex whatever is done to the others.
            query = (self._graph, ints(members), len(members), lib.QV_AUTOMATIC)
            if members and (max_qubits is None or lib.qv_is_convex(*query) == 1):
                try:
                    window = self.window(members)
                except SpliceRefused:
                    continue
                yield window

    def _inserted_since(self, first: int) -> Sequence[Node]:
        return NodeList(self._workspace, range(first, lib.qv_node_numbers(self._graph)))

    def replace(
        self,
        nodes: Nodes | Window,
        replacement: Replacement,
        *,
        phase: AngleLike = ZERO,
        sources: Numbers | None = None,
        reason: Reason = Reason.NONE,
        max_error: float | Fraction | None = None,
        evidence: str | None = None,
    ) -> Sequence[Node]:
        """Replaces nodes, which need not be convex, and returns the new ones; or raises Rejected.

        The replacement names the routine's wires or, for a Window, the window's own. Evidence is
        found, of the one kind `evidence` if that is given, and a difference in global phase is
        repaired where it can be. An inexact edit is charged to the budget, up to `max_error`.
        For tracing, `sources` gives the place in `nodes` that each new node comes from (it is
        guessed otherwise), and `reason` says why new nodes exist.
        """
        first = lib.qv_node_numbers(self._graph)
        given = (phase, sources, reason, max_error, evidence)
        options = DEFAULTS if all(map(is_, given, DEFAULTS)) else Options(*given)
        self._splicer.replace(nodes, replacement, options, explain=True)
        return self._inserted_since(first)

    def try_replace(self, nodes: Nodes | Window, replacement: Replacement, **options: Any) -> bool:
        """Like `replace`, but an edit that is refused changes nothing and gives False."""
        try:
            self._splicer.replace(nodes, replacement, Options(**options), explain=False)
        except Rejected:
            return False
        return True

    def replace_many(
        self, nodes: Nodes, replacement: Replacement, *, size: int = 1, **options: Any
    ) -> int:
        """Replaces each run of `size` nodes, at the speed of C where the runs are alike.

        Each run lists its nodes in a topological order, and the replacement names a run's wires as
        a Window would. Runs that have lost a node are skipped. Returns how many were replaced.
        """
        numbers = frozen_array(
            nodes if isinstance(nodes, array) else list(numbers_of(nodes, self._workspace))
        )
        if size < 1 or len(numbers) % size:
            raise ValueError(f"{len(numbers)} nodes do not make runs of {size}")
        after = replacement if isinstance(replacement, Circuit) else Circuit.of(replacement)
        rows, replaced, batched = len(numbers) // size, 0, set()
        for row in range(rows):
            run = numbers[row * size : (row + 1) * size]
            if replaced == rows:
                break
            if any(lib.qv_code(self._graph, number) < 0 for number in run):
                continue
            claim = self._splicer.replace(self.window(run), after, Options(**options), explain=True)
            replaced += 1
            if claim not in batched and not self._workspace.verdicts[claim].error:
                batched.add(claim)
                claims, rest = array("i", [claim]) * (rows - row - 1), numbers[(row + 1) * size :]
                batch = (ints(claims), len(claims), ints(rest), size)
                replaced += accepted(lib.qv_splice_rows(self._graph, *batch))
        return replaced

    def apply_rules(self, rules: Iterable[Rule]) -> int:
        """Applies rules that remove gates until none matches, and each other rule in turn: in a few
        sweeps if it keeps the number of gates, and in one if it adds some.

        Returns the number of steps.
        """
        from qvouch.plugins.matching import apply_rules

        return apply_rules(self._splicer, list(rules))

    def apply(
        self,
        intrinsic: str,
        nodes: Nodes | Window,
        undoing: Replacement | None = None,
        /,
        **arguments: Any,
    ) -> Sequence[Node]:
        """Replaces nodes as an intrinsic rule says, and returns the new ones; or raises Rejected.

        With `undoing`, on the wires of the nodes' Window, the rule runs backwards: that replaces
        the nodes, provided that the rule turns it into them.
        """
        window = nodes if isinstance(nodes, Window) else self.window(nodes)
        operands, first = window._cut_again(self._workspace), lib.qv_node_numbers(self._graph)
        data = plain(arguments)
        if undoing is not None:
            undoing = undoing if isinstance(undoing, Circuit) else Circuit.of(undoing)
        key = (intrinsic, window.circuit, len(window.wires), repr(data), undoing)
        number = self._splicer.intrinsics.get(key)
        if number is not None:
            self._splicer.again(number, operands, len(operands))
            return self._inserted_since(first)
        after = undoing
        if after is None:
            after = rulebook.rewrite_window(intrinsic, window.circuit, self._workspace.table, data)
        sources = [0] * len(after) if len(window) == 1 else guess_sources(window.circuit, after)
        claim = self._splicer.claim(window.circuit, after, sources)
        claim = evolve(
            claim, evidence="intrinsic", name=intrinsic, arguments=data, reverse=undoing is not None
        )
        self._splicer.intrinsics[key] = self._splicer.first_use(claim, operands)
        return self._inserted_since(first)

    def try_apply(
        self,
        intrinsic: str,
        nodes: Nodes | Window,
        undoing: Replacement | None = None,
        /,
        **arguments: Any,
    ) -> bool:
        """Like `apply`, but a step that is refused changes nothing and gives False."""
        try:
            self.apply(intrinsic, nodes, undoing, **arguments)
        except Rejected:
            return False
        return True
