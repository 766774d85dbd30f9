"""Following a node back to the source.

Each step says which removed node an inserted one came from. Where a body is copied instead, by
inlining, a definition or a whole-program rule, the copies keep their spans, and the n-th node from
one place is taken to be the n-th node from that place in the original.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from functools import cache, cached_property
from itertools import takewhile
from typing import NamedTuple

from qvouch.ir.ops import Op
from qvouch.ir.span import PLACE_MASK, REASON_SHIFT, Reason
from qvouch.report.history import LINE, Edited, History, Version, positions_by_place


class Node(NamedTuple):
    version: Version
    number: int

    @staticmethod
    def at(version: Version, position: int) -> Node:
        return Node(version, version.number(position))

    @property
    def op(self) -> Op:
        return self.version.op(self.number)

    @property
    def span(self) -> int:
        return self.version.span(self.number)


class Change(NamedTuple):
    """What became of a node in one step, or under a whole-program rule if there is no claim."""

    version: Version
    claim: int | None
    before: Op | None
    after: Op | None


class Trail(NamedTuple):
    """A node's past. `origin` is in a given program, unless a pass generated the node.

    `calls` are the inlined nodes that ran it, outermost first, and `changes` are newest first.
    """

    origin: Node
    calls: tuple[Node, ...]
    changes: tuple[Change, ...]

    @property
    def generated(self) -> bool:
        return not self.origin.version.given


class Copy(NamedTuple):
    """An inserted node is a copy of one in a callee, which the window's node `caller` runs."""

    caller: int
    version: Version
    position: int


class Lineage:
    def __init__(self, history: History) -> None:
        self.history = history
        self._call_trail = cache(self.trail)
        self._by_op = cache(_by_op)
        self._moves_wires = cache(_moves_wires)
        self.copies = cache(_copies)
        self.model = cache(self._find_model)

    def trail(self, node: Node) -> Trail:
        calls: list[Node] = []
        changes: list[Change] = []
        while not node.version.given:
            version, number = node
            parent: Node | None
            if not isinstance(version, Edited):
                found = self.original(version, number)
                parent = None if found is None else Node.at(*found)
                if parent is None or parent.op != node.op or self._moves_wires(version):
                    changes.append(Change(version, None, parent and parent.op, node.op))
            elif (step := version.maker(number)) is None:
                parent = Node.at(version.previous, number)
            else:
                index = number - step.first
                copy = self.copies(version, step.claim).get(index)
                source = copy.caller if copy else version.claims[step.claim].sources[index]
                parent = Node(version, step.nodes[source]) if source >= 0 else None
                changes.append(Change(version, step.claim, parent and parent.op, node.op))
                if copy and parent:
                    caller = self._call_trail(parent)
                    calls += [*caller.calls, caller.origin]
                    parent = Node.at(copy.version, copy.position)
            if parent is None:
                break
            node = parent
        # A wrapper that a pass put around a node has that node as its origin, and is no caller.
        callers = (call for call in dict.fromkeys(calls) if call != node and call.op.parts)
        return Trail(node, tuple(callers), tuple(changes))

    def original(self, version: Version, position: int) -> tuple[Version, int] | None:
        """The node that one of a defined or transformed routine is a copy of."""
        model = self.model(version)
        if model is None:
            return None
        if model.body.spans is version.body.spans:
            return model, position
        span, op = version.span(position), version.op(position)
        place = span & PLACE_MASK
        if not span & LINE or place not in model.by_place:
            return None
        originals = self._by_op(model, place).get(op)
        if originals is None and span >> REASON_SHIFT == Reason.ROUTING_INSERTION:
            return None
        originals = originals or model.by_place[place]
        rank = bisect_left(self._by_op(version, place)[op], position)
        return model, originals[rank % len(originals)]

    @cached_property
    def _holders(self) -> dict[int, list[Version]]:
        """The versions that have a node from each place, oldest first."""
        holders = defaultdict(list)
        for version in self.history.versions:
            for place in version.by_place:
                holders[place].append(version)
        return holders

    def _find_model(self, version: Version) -> Version | None:
        """Its previous version, or else the earlier routine that is most like it."""
        if version.previous is not None:
            return version.previous
        places = version.by_place.keys()
        first = next((place for place in places if place & LINE), None)
        if first is None:
            return None
        earlier = takewhile(lambda other: other is not version, self._holders[first])
        latest = {other.routine.name: other for other in earlier}

        def likeness(other: Version) -> tuple[int, int, int]:
            # Instances of one generic routine share their places. A variant is named after its own.
            stem = other.routine.name.lstrip("#")
            named = len(stem) * version.routine.name.lstrip("#").startswith(stem)
            shared = len(places & other.by_place.keys())
            return shared, named, -abs(len(other.body) - len(version.body))

        return max(latest.values(), key=likeness, default=None)


def _by_op(version: Version, place: int) -> dict[Op, list[int]]:
    found: dict[Op, list[int]] = {}
    for position in version.by_place[place]:
        found.setdefault(version.body.table[version.body.codes[position]], []).append(position)
    return found


def _moves_wires(version: Version) -> bool:
    before = version.previous
    return before is not None and before.body.wires.tobytes() != version.body.wires.tobytes()


def _copies(version: Edited, claim: int) -> dict[int, Copy]:
    """For the nodes that a claim inserts, by their index."""
    window, after = version.windows[claim], version.claims[claim].after
    if not any(op.parts for op in window.table):
        return {}
    originals: dict[int, list[Copy]] = {}
    for caller, code in enumerate(window.codes):
        for callee in (version.callees[part.routine] for part in window.table[code].parts):
            for place, positions in callee.by_place.items():
                originals.setdefault(place, []).extend(Copy(caller, callee, p) for p in positions)
    copies = {}
    for place, indices in positions_by_place(after).items():
        for count, index in enumerate(indices if place & LINE and place in originals else ()):
            backwards = after.spans[index] >> REASON_SHIFT == Reason.ADJOINT
            found = originals[place]
            copies[index] = found[(~count if backwards else count) % len(found)]
    return copies
