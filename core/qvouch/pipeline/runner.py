"""Running steps in order, and repeating groups of them while that lowers the cost."""

from __future__ import annotations

import time
from typing import NamedTuple

from qvouch import limits
from qvouch.check.guarantee import Guarantee, Requirement
from qvouch.check.receipt import Receipt
from qvouch.errors import QvouchError
from qvouch.ir.program import Program
from qvouch.ir.resources import COUNTS, resources
from qvouch.pipeline.config import Cost, Group, OnFailure, Step
from qvouch.pipeline.events import Events
from qvouch.pipeline.interruption import Interruption
from qvouch.pipeline.progress import Progress
from qvouch.plugins.running import Settings, run_pass

# For each cost, the counts that are compared, in order.
_RANKINGS = {
    "gates": ("gates", "two_qubit", "t_count", "depth"),
    "two-qubit": ("two_qubit", "gates", "t_count", "depth"),
    "t": ("t_count", "gates", "two_qubit", "depth"),
    "depth": ("depth", "gates", "two_qubit", "t_count"),
}


def cost_of(program: Program, cost: str) -> tuple[int, ...]:
    counted = resources(program)
    return tuple(getattr(counted, field) for field in (*_RANKINGS[cost], "qubits", "measurements"))


class Chain(NamedTuple):
    """A program, and how it was reached."""

    program: Program
    receipts: tuple[Receipt, ...] = ()
    guarantee: Guarantee = Guarantee()


class Policy(NamedTuple):
    """What a step inherits from the groups around it."""

    cost: Cost = "gates"
    on_failure: OnFailure = "stop"
    # In a repeat group and at the end of a run, a pass that changes nothing leaves no receipt.
    keep_idle: bool = True


class Runner:
    """A `cost` from the caller overrides those that groups state."""

    def __init__(
        self,
        requirement: Requirement,
        gate_set: frozenset[str] | None,
        cost: Cost | None,
        seed: int,
        events: Events,
        progress: Progress,
        interruption: Interruption,
    ) -> None:
        self._requirement, self._gate_set = requirement, gate_set
        self._cost, self._seed = cost, seed
        self._events, self._progress, self._interruption = events, progress, interruption
        self._begun: set[int] = set()
        # Passes are deterministic, so one that left a program alone need not see it again.
        self._idle: set[tuple[int, str, Cost]] = set()
        self._finishing = False
        self._notes: dict[int, tuple[str, ...]] = {}
        self.skipped: dict[str, QvouchError] = {}

    @property
    def notes(self) -> tuple[str, ...]:
        """What each step had to say the last time that it said anything."""
        return tuple(dict.fromkeys(note for notes in self._notes.values() for note in notes))

    def finish(self, steps: Group, chain: Chain, cost: Cost, *, keep_idle: bool = False) -> Chain:
        """Runs steps that the output needs, even after Ctrl-C."""
        self._finishing = True
        return self.run(steps, chain, Policy(cost, keep_idle=keep_idle))

    def run(self, step: Step | Group, chain: Chain, policy: Policy) -> Chain:
        if self._interruption.requested and not self._finishing:
            return chain
        policy = policy._replace(on_failure=step.on_failure or policy.on_failure)
        if isinstance(step, Step):
            return self._run_pass(step, chain, policy)
        policy = policy._replace(cost=self._cost or step.cost or policy.cost)
        if step.max_rounds is None:
            return self._run_each(step, chain, policy)
        for number in range(1, step.max_rounds + 1):
            trial = self._run_each(step, chain, policy._replace(keep_idle=False))
            kept = cost_of(trial.program, policy.cost) < cost_of(chain.program, policy.cost)
            self._events.emit("round finished", round=number, kept=kept)
            if not kept:
                break
            chain = trial
        return chain

    def _run_each(self, group: Group, chain: Chain, policy: Policy) -> Chain:
        for step in group.steps:
            chain = self.run(step, chain, policy)
        return chain

    def _run_pass(self, step: Step, chain: Chain, policy: Policy) -> Chain:
        name, attempt = step.pass_.name, (id(step), chain.program.id, policy.cost)
        if attempt in self._idle:
            return chain
        self._progress.describe(name)
        self._events.emit("pass started", name=name)
        started = time.perf_counter()
        settings = Settings(
            self._requirement, self._gate_set, policy.cost, self._seed, self._interruption.poll
        )
        try:
            program, receipt, notes = run_pass(
                step.pass_, chain.program, step.options, settings, chain.guarantee, step.unverified
            )
        except QvouchError as error:
            self._events.emit("pass failed", name=name, code=error.code, cause=error.cause)
            if policy.on_failure != "skip":
                raise
            self.skipped.setdefault(name, error)
            self._idle.add(attempt)
            return chain
        finally:
            self._progress.advance(id(step) not in self._begun)
            self._begun.add(id(step))
        self._events.emit(
            "pass finished",
            name=name,
            seconds=round(time.perf_counter() - started, 4),
            relation=receipt.semantic_relation,
            step_count=sum(receipt.step_counts.values()),
            **{field: getattr(resources(program), field) for field in COUNTS},
        )
        if notes:
            self._notes[id(step)] = tuple(notes)
        if not receipt.evidence:
            self._idle.add(attempt)
            if not policy.keep_idle:
                return chain
        limits.RECEIPTS.check(len(chain.receipts) + 1)
        return Chain(program, (*chain.receipts, receipt), chain.guarantee.then(receipt.guarantee))
