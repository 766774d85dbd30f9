"""One routine's body while it is edited. Every change is an instance of a decided claim."""

from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

from attrs import evolve

from qvouch import limits
from qvouch._kernels import ffi, lib
from qvouch.check.claims import Verdict, decide
from qvouch.check.evidence import Claim, Edits, not_proved
from qvouch.check.guarantee import Guarantee, Level
from qvouch.check.table import RoutineTable
from qvouch.errors import QvouchError, Rejected
from qvouch.ir.angle import ZERO
from qvouch.ir.circuit import Circuit, Region, checked, frozen_array, ints, longs, zeros
from qvouch.ir.ops import Op

EFFORT_PER_UNIT = 32
_REFUSALS = {
    lib.QV_MALFORMED: "a step is malformed, or uses a wire outside its window",
    lib.QV_NO_SUCH_NODE: "a step names a node that was removed, or never existed",
    lib.QV_REPEATED_NODE: "a step names a node twice",
    lib.QV_OUT_OF_ORDER: "a step lists a node before one that precedes it",
    lib.QV_BAD_IDLE_EDGE: "an idle edge does not exist, touches the window, or is named twice",
    lib.QV_MISMATCH: "a step's nodes are not the window that its claim was proved for",
    lib.QV_CYCLE: "the replacement would make a cycle",
    lib.QV_NOT_CONVEX: "an approximate step needs a convex set of nodes",
    lib.QV_WRONG_ARGUMENT: "a step names the wrong argument for making no cycle",
}


class SpliceRefused(Rejected):
    """The kernels refused a step, whatever its evidence."""

    status = 0


def accepted(status: int) -> int:
    if status >= 0:
        return status
    if status == lib.QV_NO_MEMORY:
        raise MemoryError
    if status == lib.QV_NODE_LIMIT:
        raise limits.EDITED_NODES.exceeded()
    refusal = SpliceRefused("WTRN003", _REFUSALS[status])
    refusal.status = status
    raise refusal


def copied(pointer: Any, count: int) -> bytes:
    return ffi.buffer(pointer, 4 * count)[:] if count else b""


class Workspace:
    def __init__(self, table: RoutineTable, name: str) -> None:
        routine = table.routines.get(name)
        if routine is None or routine.body is None:
            raise not_proved(f"there is no routine {name!r} with a body to edit")
        self.table = table
        self.routine = routine
        self._body = routine.body
        self.ops = list(routine.body.table)
        self.codes = {op: code for code, op in enumerate(self.ops)}
        self.claims: list[Claim] = []
        self.verdicts: list[Verdict] = []
        # Each claim's window, for those who explain a proof.
        self.windows: list[Circuit] = []

    @cached_property
    def graph(self) -> Any:
        """The kernels' linked form, which a pass that has nothing to do never pays for."""
        body, limit = self._body, min(limits.EDITED_NODES.value, 1 << 30)
        if len(body) > limit:
            raise limits.EDITED_NODES.exceeded()
        shape = (self.routine.qubit_count, self.routine.bit_count, limit)
        limits.spend(20 + (len(body.wires) + shape[0] + shape[1]) // 16)
        graph = lib.qv_graph_new(body._native, longs(body.spans), *shape)
        if graph == ffi.NULL:
            raise MemoryError
        return ffi.gc(graph, lib.qv_graph_free)

    @cached_property
    def last_window(self) -> Any:
        return lib.qv_last_window(self.graph)

    def __len__(self) -> int:
        return int(lib.qv_live_nodes(self.graph)) if self.claims else len(self._body)

    def _code(self, op: Op) -> int:
        if op not in self.codes:
            self.codes[op] = accepted(lib.qv_add_code(self.graph, op.qubit_count, op.bit_count))
            self.ops.append(op)
        return self.codes[op]

    def cut(self, operands: Any, node_count: int, idle_count: int, sort: bool = False) -> None:
        """Makes some nodes and idle edges the last window."""
        if min(node_count, idle_count) < 0 or len(operands) != node_count + 2 * idle_count:
            accepted(lib.QV_MALFORMED)
        accepted(lib.qv_cut(self.graph, operands, node_count, idle_count, sort))

    def window_circuit(self) -> Circuit:
        """The last window, with a wire for each segment."""
        window = self.last_window
        codes = bytearray(copied(window.codes, window.node_count))
        old = zeros(min(window.node_count, len(self.ops)))
        limits.spend(len(self.ops) >> 10)
        used = lib.qv_compact_codes(ints(codes), window.node_count, len(self.ops), ints(old))
        table = [self.ops[code] for code in old[: checked(used)]]
        return Circuit(table, bytes(codes), copied(window.wires, window.operand_count))

    def check_allowed(self, verdict: Verdict) -> None:
        """Refuses an inexact step where what runs the routine needs an exact one."""
        name = self.routine.name
        if verdict.level == Level.GLOBAL_PHASE and self.table.phase_matters(name):
            cause = f"{name} runs under a control, where a global phase matters"
            raise Rejected("WTRN004", cause, "make the step exact, or clone the routine")
        if verdict.error and self.table.bars_error(name):
            cause = f"{name} runs in an ancilla scope or a power, so allows no error"
            raise Rejected("WTRN005", cause, "lower the scope or the power first")

    def _decide(self, claim: Claim, window: Circuit) -> Verdict:
        verdict = decide(claim, window, self.table)
        self.check_allowed(verdict)
        return verdict

    def _register(self, claim: Claim, window: Circuit, verdict: Verdict) -> int:
        after = claim.after
        if len(claim.sources) != len(after):
            accepted(lib.QV_MALFORMED)
        arrays = [self._code(op) for op in after.table], ints(claim.sources), longs(after.spans)
        number = accepted(lib.qv_add_claim(self.graph, after._native, *arrays, verdict.error > 0))
        self.claims.append(evolve(claim, error=verdict.error) if claim.error is None else claim)
        self.verdicts.append(verdict)
        self.windows.append(window)
        return number

    def _use(
        self, claim: Claim, window: Circuit, verdict: Verdict, splice: Callable[[], int]
    ) -> int:
        """Registers a claim about the last window, and keeps it only if `splice` uses it."""
        number = self._register(claim, window, verdict)
        try:
            kept = lib.qv_claim_keeps_order(self.graph, number)
            if kept and claim.equation and claim.evidence == "rule" and claim.node_count > 1:
                from qvouch.check.solver import proves_order_kept

                if not proves_order_kept(claim.equation):
                    raise not_proved("z3 did not confirm that the rule keeps the boundary order")
            accepted(splice())
        finally:
            if lib.qv_drop_claim(self.graph) == lib.QV_OK:
                del self.claims[-1], self.verdicts[-1], self.windows[-1]
        return number

    def first_use(self, claim: Claim, operands: Any, admit: Callable[[Verdict], None]) -> int:
        """Decides a claim about some operands and, unless `admit` raises, splices there.

        Returns the claim's number, by which the kernels can apply it again.
        """
        self.cut(operands, claim.node_count, claim.idle_count)
        window = self.window_circuit()
        verdict = self._decide(claim, window)
        admit(verdict)
        self.cut(operands, claim.node_count, claim.idle_count)
        number = len(self.claims)
        return self._use(
            claim,
            window,
            verdict,
            lambda: lib.qv_splice(self.graph, number, operands, len(operands)),
        )

    def replay(self, claims: Sequence[Claim], log: memoryview) -> None:
        steps, position = ints(log), ffi.new("int32_t *")

        def resume() -> int:
            status: int = lib.QV_WORK_LIMIT
            while status == lib.QV_WORK_LIMIT:
                status = lib.qv_replay(self.graph, steps, len(log), position)
                limits.spend(lib.qv_take_effort(self.graph) // EFFORT_PER_UNIT)
            return lib.QV_OK if status == lib.QV_NEW_CLAIM else status

        for number, claim in enumerate(claims):
            start = position[0] + 2
            if start > len(log) or log[start - 2] != number:
                raise not_proved("the claims are not listed in the order of their first uses")
            end = start + claim.node_count + 2 * claim.idle_count
            self.cut(ints(log[start:end]), claim.node_count, claim.idle_count)
            window = self.window_circuit()
            try:
                self._use(claim, window, self._decide(claim, window), resume)
            except QvouchError as error:
                raise self.table.program().locate(error, self._first_span(log, start)) from None
        if position[0] != len(log):
            raise not_proved("a step has no claim")

    def _first_span(self, log: memoryview, start: int) -> int:
        return int(lib.qv_span(self.graph, log[start])) if start < len(log) else 0

    def uses(self) -> list[int]:
        return [lib.qv_claim_uses(self.graph, number) for number in range(len(self.claims))]

    def guarantee(self) -> Guarantee:
        error = Fraction(0)
        for verdict, count in zip(self.verdicts, self.uses(), strict=True):
            if verdict.error:
                error += verdict.error * count
                limits.NUMBER_BITS.check(error.denominator.bit_length())
        return Guarantee(
            max((verdict.level for verdict in self.verdicts), default=Level.EXACT),
            error and error * self.table.runs(self.routine.name),
            verified=all(verdict.verified for verdict in self.verdicts),
        )

    def step_counts(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for claim, uses in zip(self.claims, self.uses(), strict=True):
            counts[claim.evidence] += uses
        return counts

    def edits(self) -> Edits:
        log = copied(lib.qv_log(self.graph), lib.qv_log_length(self.graph))
        return Edits(self.routine.name, tuple(self.claims), frozen_array(log))

    def export(self) -> tuple[Any, Any, Any, Any]:
        """The live nodes in a topological order: their numbers, codes, wires and spans."""
        count = lib.qv_live_nodes(self.graph)
        nodes, codes, spans = zeros(count), zeros(count), zeros(count, "q")
        wires = zeros(lib.qv_live_operands(self.graph))
        checked(lib.qv_export(self.graph, ints(nodes), ints(codes), ints(wires), longs(spans)))
        return nodes, codes, wires, spans

    def region(self) -> Region:
        phases: Counter[Any] = Counter()
        for claim, verdict, uses in zip(self.claims, self.verdicts, self.uses(), strict=True):
            phases[claim.after.phase] += uses
            phases[verdict.phase] += uses
        phase = sum((angle * uses for angle, uses in phases.items() if angle), ZERO)
        return Region(self.ops, *self.export()[1:], self._body.phase + phase)
