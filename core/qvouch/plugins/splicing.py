"""Turning a pass's edits into checked steps. Each distinct edit is proved once."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple, TypeAlias

from attrs import evolve

from qvouch._kernels import ffi, lib
from qvouch.check.claims import Verdict, only_gates
from qvouch.check.evidence import Claim
from qvouch.check.guarantee import Guarantee, Level
from qvouch.check.workspace import SpliceRefused, Workspace, accepted, copied
from qvouch.errors import InputError, QvouchError, Rejected
from qvouch.ir.angle import ZERO, AngleLike
from qvouch.ir.circuit import Circuit, Numbers, frozen_array, ints
from qvouch.ir.ops import Instruction, Op
from qvouch.ir.span import PLACE_MASK, Reason
from qvouch.plugins.nodes import Nodes, Window, numbers_of
from qvouch.plugins.proposing import Allowance, candidates, guess_sources
from qvouch.plugins.refusals import refusal_of, with_cycle
from qvouch.plugins.settings import Session

# Larger windows rarely recur, so remembering them would only cost memory.
REMEMBERED_NODES = 256


Replacement: TypeAlias = Iterable[Instruction] | Circuit
# A replacement on the wires of a window, in a form that can be remembered.
_Local: TypeAlias = Circuit | tuple[tuple[Op, tuple[int, ...]], ...]


class Options(NamedTuple):
    """The keywords of `Editor.replace`."""

    phase: AngleLike = ZERO
    sources: Numbers | None = None
    reason: Reason = Reason.NONE
    max_error: float | Fraction | None = None
    evidence: str | None = None


DEFAULTS = Options()


class Splicer:
    def __init__(self, session: Session, workspace: Workspace) -> None:
        self.session = session
        self.workspace = workspace
        self._name = workspace.routine.name
        self._known: dict[Hashable, int] = {}
        self._refused: set[Hashable] = set()
        self._errors: dict[int, Fraction] = {}
        self.intrinsics: dict[Hashable, int] = {}
        self._spent = Fraction(0)

    @cached_property
    def _graph(self) -> Any:
        return self.workspace.graph

    @cached_property
    def _cut(self) -> Any:
        return self.workspace.last_window

    @property
    def runs(self) -> int:
        return self.workspace.table.runs(self._name)

    @property
    def exact(self) -> bool:
        required = self.session.settings.requirement.level
        return required == Level.EXACT or self.workspace.table.phase_matters(self._name)

    @property
    def error_left(self) -> Fraction:
        budget = self.session.settings.requirement.error_budget
        if not budget or self.workspace.table.bars_error(self._name):
            return Fraction(0)
        left = budget - self.session.so_far.error
        return left / max(self.runs, 1) - self._spent

    def _admit(self, verdict: Verdict) -> None:
        if verdict.error or verdict.level != Level.EXACT:
            error = (self._spent + verdict.error) * self.runs
            self.session.admit(Guarantee(verdict.level, error))

    def claim(
        self, window: Circuit, after: Circuit, sources: Sequence[int], reason: Reason = Reason.NONE
    ) -> Claim:
        """A claim about the last window, still without evidence."""
        if reason or -1 in sources:
            marks = reason.span(), (reason or Reason.REWRITE).span()
            pairs = zip(after.spans, sources, strict=False)
            spans = [s if s > PLACE_MASK else s | marks[at < 0 and not s] for s, at in pairs]
            after = Circuit(after.table, after.codes, after.wires, spans, after.phase)
        idle_count = self._cut.width - window.width
        return Claim("none", self._cut.node_count, idle_count, after, frozen_array(sources))

    def first_use(self, claim: Claim, operands: Any, max_error: Fraction | None = None) -> int:
        def admit(verdict: Verdict) -> None:
            self._admit(verdict)
            if max_error is not None and verdict.error > max_error:
                raise Rejected("WTRN005", f"its error of {float(verdict.error):.3g} is too large")

        try:
            number = self.workspace.first_use(claim, operands, admit)
        except SpliceRefused as refusal:
            raise with_cycle(refusal, self.workspace, claim) from None
        if error := self.workspace.verdicts[number].error:
            self._errors[number] = error
            self._spent += error
        return number

    def again(self, number: int, operands: Any, length: int) -> None:
        error = self._errors.get(number)
        if error is not None:
            self._admit(self.workspace.verdicts[number])
        status = lib.qv_splice(self._graph, number, operands, length)
        if status < 0:
            try:
                accepted(status)
            except SpliceRefused as refusal:
                raise with_cycle(refusal, self.workspace, self.workspace.claims[number]) from None
        if error is not None:
            self._spent += error

    def _on_segments(self, replacement: Iterable[Instruction]) -> _Local:
        """Renumbers a replacement from the routine's wires to those of the last window."""
        width = self._cut.width
        wires = ffi.unpack(self._cut.segment_wires, width) if width else []
        segments = dict(zip(wires, range(width), strict=True))
        if len(segments) < width:
            segments = {wire: segments[wire] for wire, uses in Counter(wires).items() if uses == 1}
        try:
            return tuple([(op, tuple([segments[w] for w in ws])) for op, ws in replacement])
        except KeyError as missing:
            wire = missing.args[0]
        except (TypeError, ValueError):
            raise TypeError("a replacement is a list of gates, as in [gates.z(qubit)]") from None
        if not isinstance(wire, Integral):
            raise TypeError(f"a qubit is a number, not {wire!r:.40}; a gate's angles come first")
        if wire in wires:
            name = self.workspace.routine.wire_names[wire]
            cause = f"{name} crosses the set twice, so naming it is ambiguous"
            raise Rejected("WTRN003", cause, "use editor.window, which numbers each stretch")
        cause = f"the replacement uses wire {wire}, which the replaced nodes do not touch"
        raise Rejected("WTRN003", cause, "name an idle edge on it with editor.window")

    def replace(
        self, nodes: Nodes | Window, replacement: Replacement, options: Options, *, explain: bool
    ) -> int:
        """Returns the number of the claim that was used."""
        # Read before the cut, since a generator may itself use the editor.
        after: _Local = replacement if isinstance(replacement, Circuit) else tuple(replacement)
        sources = None if options.sources is None else frozen_array(options.sources)
        if isinstance(nodes, Window):
            operands = nodes._cut_again(self.workspace)
            length = len(operands)
        else:
            numbers = numbers_of(nodes, self.workspace)
            length = len(numbers)
            accepted(lib.qv_cut(self._graph, numbers, length, 0, True))
            if isinstance(after, Circuit):
                options = options._replace(phase=after.phase + options.phase)
            operands, after = self._cut.nodes, self._on_segments(after)  # type: ignore[arg-type]
            if sources is not None:
                places = {
                    n: place for place, n in enumerate(frozen_array(copied(operands, length)))
                }
                sources = frozen_array([s if s < 0 else places[numbers[s]] for s in sources])
        if sources is not None:
            options = options._replace(sources=sources.tobytes())
        if length > REMEMBERED_NODES:
            return self._search(after, options, operands, length, explain)
        cut = self._cut
        window = copied(cut.codes, cut.node_count), copied(cut.wires, cut.operand_count)
        spans = after.spans.tobytes() if isinstance(after, Circuit) else None
        key = (window, length, after, spans, None if options is DEFAULTS else options)
        number = self._known.get(key)
        if number is not None:
            self.again(number, operands, length)
            return number
        if key in self._refused and not explain:
            raise Rejected("WTRN003", "the edit is not proved")
        try:
            number = self._known[key] = self._search(after, options, operands, length, explain)
        except Rejected as refusal:
            if not isinstance(refusal, SpliceRefused):
                self._refused.add(key)
            raise
        return number

    def _search(
        self, after: _Local, options: Options, operands: Any, length: int, explain: bool
    ) -> int:
        # The operands may lie in the kernels' window, which the next cut overwrites.
        operands, window = ints(copied(operands, length)), self.workspace.window_circuit()
        if not isinstance(after, Circuit):
            after = Circuit.of(Instruction(*node) for node in after)
        if options.phase:
            after = after.with_phase(after.phase + options.phase)
        if after.width > self._cut.width:
            cause = (
                f"the replacement uses wire {after.width - 1} of a window with {self._cut.width}"
            )
            raise Rejected("WTRN003", cause, "use only the window's wires, or add an idle edge")
        given = options.sources
        sources = guess_sources(window, after) if given is None else frozen_array(given)
        base = self.claim(window, after, sources, options.reason)
        max_error = None if options.max_error is None else Fraction(options.max_error)
        unproved = self.session.unproved
        careless = self.session.settings.requirement.level == Level.RESOURCE_ONLY
        error = self.error_left if max_error is None else min(self.error_left, max_error)
        allowed = Allowance(self.exact, error, "none" if careless else unproved)
        refusals: list[QvouchError] = []
        for claim in candidates(base, window, allowed, options.evidence):
            try:
                return self.first_use(claim, operands, max_error)
            except SpliceRefused:
                raise
            except (Rejected, InputError) as refusal:
                if refusal.code == "WRGR007":
                    raise
                refusals.append(refusal)
        if not explain:
            raise Rejected("WTRN003", "the edit is not proved")
        self.workspace.cut(operands, base.node_count, base.idle_count)
        refusals += self._weaker(base, window, operands)
        raise refusal_of(self.workspace, window, base.after, refusals)

    def _weaker(self, base: Claim, window: Circuit, operands: Any) -> list[QvouchError]:
        """What the checker says of the evidence that the run does not allow."""
        refusals: list[QvouchError] = []
        claims = [evolve(base, evidence="frame")] if self.exact else []
        if self.session.settings.requirement.error_budget:
            generous = Allowance(True, Fraction(2), None)
            claims += candidates(base, window, generous, "numeric")

        def refuse(verdict: Verdict) -> None:
            self._admit(verdict)
            raise Rejected("WTRN003", "the edit is not proved")

        for claim in claims if only_gates(window, base.after) else ():
            try:
                self.workspace.first_use(claim, operands, refuse)
            except QvouchError as refusal:
                refusals.append(refusal)
        return refusals
