"""Every version that each routine of a bundle went through, rebuilt without proving anything.

The kernels still refuse malformed steps, so a damaged bundle gives an error and not nonsense.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import accumulate
from typing import NamedTuple

from attrs import evolve

from qvouch import limits
from qvouch.check.derivation import Derivation
from qvouch.check.evidence import Claim, Define, Edits, Meet, Section
from qvouch.check.receipt import Bundle
from qvouch.check.replay import REMEDY
from qvouch.check.table import RoutineTable
from qvouch.check.verifier import verify
from qvouch.check.workspace import Workspace
from qvouch.errors import Rejected
from qvouch.ir.circuit import Circuit, Region, zeros
from qvouch.ir.ops import Op
from qvouch.ir.program import Program
from qvouch.ir.routine import Routine
from qvouch.ir.span import PLACE_MASK

# The part of a packed span that is a place, without its reason.
LINE = (1 << 32) - 1


class Step(NamedTuple):
    """One use of a claim. It removed `nodes`, and inserted those numbered from `first`."""

    claim: int
    nodes: Sequence[int]
    first: int


class Version:
    """A routine as the source had it, or as a definition or a whole-program `rule` left it.

    It is `given` if it belongs to the source, or to a program that the chain meets. Nodes are known
    by number: here, their places in the body.
    """

    def __init__(
        self, routine: Routine, receipt: int, previous: Version | None = None, rule: str = ""
    ) -> None:
        self.routine = routine
        self.body: Circuit = routine.body if routine.body is not None else Circuit()
        self.receipt = receipt
        self.previous = previous
        self.rule = rule
        self.given = False

    def number(self, position: int) -> int:
        """The number of the node at a position in the body."""
        return position

    def op(self, number: int) -> Op:
        return self.body.table[self.body.codes[number]]

    def span(self, number: int) -> int:
        return int(self.body.spans[number])

    @cached_property
    def by_place(self) -> dict[int, list[int]]:
        return positions_by_place(self.body)


class Edited(Version):
    """A routine after some steps. The previous body's nodes keep their numbers, and inserted nodes
    take the next ones. `callees` are the versions of the routines that the windows run.
    """

    previous: Version

    def __init__(
        self,
        routine: Routine,
        receipt: int,
        previous: Version,
        edits: Edits,
        workspace: Workspace,
        current: dict[str, Version],
    ) -> None:
        super().__init__(routine, receipt, previous)
        self.claims = edits.claims
        self.windows = workspace.windows
        self.uses = workspace.uses()
        self._log = edits.log
        self._export = workspace.ops, *workspace.export()[:3]
        ran = (part.routine for window in self.windows for op in window.table for part in op.parts)
        self.callees = {name: current[name] for name in ran}

    @cached_property
    def numbers(self) -> memoryview:
        """The number of each node of the body. Carried as spans, they undergo the same sort."""
        ops, nodes, codes, wires = self._export
        # Both halves of each span hold the number, so byte order does not matter.
        doubled = zeros(2 * len(nodes))
        doubled[::2] = doubled[1::2] = nodes
        return Region(ops, codes, wires, doubled.tobytes()).spans.cast("B").cast("i")[::2]

    def number(self, position: int) -> int:
        return int(self.numbers[position])

    @cached_property
    def _index(self) -> tuple[list[int], list[int]]:
        """Where each step starts in the log, and the number of its first inserted node."""
        lengths = [2 + claim.node_count + 2 * claim.idle_count for claim in self.claims]
        sizes = [len(claim.after) for claim in self.claims]
        log, starts, start, end = self._log, [], 0, len(self._log)
        while start < end:
            starts.append(start)
            start += lengths[log[start]]
        added = map(sizes.__getitem__, map(log.__getitem__, starts))
        return starts, list(accumulate(added, initial=len(self.previous.body)))

    def step(self, index: int) -> Step:
        starts, firsts = self._index
        claim, nodes = self._log[starts[index]], starts[index] + 2
        return Step(claim, self._log[nodes : nodes + self.claims[claim].node_count], firsts[index])

    def steps(self) -> Iterator[Step]:
        return map(self.step, range(sum(self.uses)))

    def maker(self, number: int) -> Step | None:
        """The step that inserted a node, or None if it was there before."""
        if number < len(self.previous.body):
            return None
        return self.step(bisect_right(self._index[1], number) - 1)

    def op(self, number: int) -> Op:
        step = self.maker(number)
        if step is None:
            return self.previous.body.table[self.previous.body.codes[number]]
        after = self.claims[step.claim].after
        return after.table[after.codes[number - step.first]]

    def span(self, number: int) -> int:
        reason = 0
        while (step := self.maker(number)) is not None:
            claim, index = self.claims[step.claim], number - step.first
            own = int(claim.after.spans[index])
            reason = reason or own & ~PLACE_MASK
            if own & LINE or claim.sources[index] < 0:
                return own & PLACE_MASK | reason
            number = step.nodes[claim.sources[index]]
        own = int(self.previous.body.spans[number])
        return own & PLACE_MASK | (reason or own & ~PLACE_MASK)


def positions_by_place(circuit: Circuit) -> dict[int, list[int]]:
    found = defaultdict(list)
    for position, span in enumerate(circuit.spans):
        found[span & PLACE_MASK].append(position)
    return dict(found)


class History:
    """The first `stop` receipts of a bundle, or all of them.

    `programs[n]` is the program after n receipts, and `first` and `current` have each routine's
    version in the source and at the end. `met` is the last program that the chain meets, as one
    from `certify` does: the output's spans then point into that program's files.

    Unless `phases` are asked for, a body's global phase may be off, since for some steps only
    the proof can tell how they change it.
    """

    def __init__(self, bundle: Bundle, stop: int | None = None, *, phases: bool = False) -> None:
        verify(bundle.source)
        self.bundle = bundle
        self.programs: list[Program] = [bundle.source]
        self.versions: list[Version] = []
        self.first = self._start(bundle.source, 0)
        self.met: Program | None = None
        self._phases = phases
        with limits.spending(bundle.allowance()):
            for number, receipt in enumerate(bundle.receipts[:stop], 1):
                derivation = Derivation(self.programs[-1])
                for section in receipt.evidence:
                    self._replay(section, number, derivation)
                self.programs.append(derivation.program)

    def _start(self, program: Program, receipt: int) -> dict[str, Version]:
        given = {name: Version(routine, receipt) for name, routine in program.routines.items()}
        for version in given.values():
            version.given = True
        self.current = dict(given)
        self.versions += given.values()
        return given

    @staticmethod
    def matching(bundle: Bundle, stop: int | None = None) -> History:
        """One whose last program has the id that the bundle states for it."""
        receipts = bundle.receipts[:stop]
        for phases in (False, True):
            history = History(bundle, stop, phases=phases)
            if not receipts or history.programs[-1].id == receipts[-1].output_graph_id:
                return history
        raise Rejected("WTRN007", "the steps do not lead to the graph that is stated", REMEDY)

    def _replay(self, section: Section, receipt: int, derivation: Derivation) -> None:
        if isinstance(section, Define):
            derivation.table.add(section.routine)
            self._record(Version(section.routine, receipt))
        elif isinstance(section, Edits):
            workspace = derivation.edit(section.routine)
            workspace.replay([self._unproved(claim) for claim in section.claims], section.log)
            # The commit and the version both need the export.
            vars(workspace)["export"] = partial(tuple, workspace.export())
            derivation.commit(workspace)
            routine, previous = derivation.table.routines[section.routine], section.routine
            self._record(
                Edited(routine, receipt, self.current[previous], section, workspace, self.current)
            )
        elif isinstance(section, Meet):
            verify(section.program)
            given, other = self._start(section.program, receipt), Derivation(section.program)
            for inner in section.sections:
                self._replay(inner, receipt, other)
            self.current, self.met = given, section.program
            derivation.table = RoutineTable(section.program)
        else:
            derivation.transform(section)
            for name, routine in derivation.program.routines.items():
                old = self.current.get(name)
                if old is None or old.routine is not routine:
                    self._record(Version(routine, receipt, old, section.rule))

    def _unproved(self, claim: Claim) -> Claim:
        if self._phases and (claim.exact or claim.evidence == "phase-polynomial"):
            return claim
        return evolve(claim, evidence="none")

    def _record(self, version: Version) -> None:
        self.current[version.routine.name] = version
        self.versions.append(version)
