"""A pipeline with all of its settings resolved, ready to run on any number of programs."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import Any, NamedTuple

from qvouch._version import VERSION
from qvouch.check.guarantee import Level, Requirement
from qvouch.check.receipt import Bundle
from qvouch.check.replay import check_names, check_result, check_source
from qvouch.errors import InputError
from qvouch.formats.files import PathLike
from qvouch.formats.registry import Format
from qvouch.formats.requirements import parse_budget
from qvouch.ir import identity
from qvouch.ir.ops import Adjoint, Controlled, Gate, Power
from qvouch.ir.program import Program
from qvouch.ir.target import Target
from qvouch.pipeline.config import (
    SETTINGS,
    Cost,
    Group,
    Step,
    option_fields,
    pipeline_of,
    read_pipeline,
)
from qvouch.pipeline.events import Events
from qvouch.pipeline.interruption import Interruption
from qvouch.pipeline.progress import Progress
from qvouch.pipeline.result import Result
from qvouch.pipeline.runner import Chain, Policy, Runner
from qvouch.plugins.hooks import Observer
from qvouch.plugins.registry import Registry


class Recipe(NamedTuple):
    """`opening` and `ending` are what the gate set and the target need, whatever the body does."""

    registry: Registry
    opening: Group
    body: Group
    ending: Group
    requirement: Requirement
    gate_set: frozenset[str] | None
    cost: Cost | None
    seed: int
    observers: tuple[Observer, ...]

    @staticmethod
    def of(
        *,
        pipeline: PathLike | None = None,
        passes: str | Iterable[Any] | None = None,
        plugins: Iterable[object] = (),
        target: Target | PathLike | None = None,
        **given: Any,
    ) -> Recipe:
        """Takes the keywords of `optimize`. A setting that is not None overrides the file's."""
        if pipeline is not None and passes is not None:
            cause = "both a pipeline and a list of passes were given"
            raise InputError("CONF007", cause, "give one; a preset can stand in the list of passes")
        registry = Registry(plugins)
        if isinstance(passes, str):
            passes = [name.strip() for name in passes.split(",") if name.strip()]
        if passes is None and pipeline is None:
            _warn_of_idle_plugins(registry)
        if passes is None:
            config = read_pipeline("default" if pipeline is None else pipeline, registry)
        else:
            config = pipeline_of(passes, registry)
        overrides = {key: SETTINGS[key](value) for key, value in given.items() if value is not None}
        settings = config.settings | overrides
        target = settings.get("target") if target is None else target
        if target is not None and not isinstance(target, Target):
            from qvouch.formats.target import load_target

            target = load_target(target)
        gate_set = _usable_gates(settings.get("gate_set"), target)
        # Once swaps are lowered, they can no longer be taken out by renaming wires.
        opening = pipeline_of(["elide-swaps"] if target is not None else [], registry).body
        steps = pipeline_of(["lower"] if gate_set is not None else [], registry).body.steps
        if target is not None:
            steps += (read_pipeline("target", registry).body,)
        requirement = Requirement(
            settings.get("require", Level.GLOBAL_PHASE),
            parse_budget(settings.get("error_budget", 0)),
            target,
            allow_unverified=any(step.unverified for step in config.body.leaves()),
        )
        observers = tuple(map(registry.find_observer, config.observers))
        chosen = (gate_set, overrides.get("cost"), settings.get("seed", 0), observers)
        body = config.body
        if target is not None and target.couplings is not None:
            body = body._replace(cost=body.cost or "two-qubit")
        return Recipe(registry, opening, body, Group(steps), requirement, *chosen)

    @property
    def id(self) -> str:
        """Covers all that the output depends on, but the input and the format."""

        def described(step: Step | Group) -> Any:
            if isinstance(step, Group):
                return [[described(inner) for inner in step.steps], *step[1:]]
            return [step.pass_.id, repr(step.options), *step[2:]]

        required = self.requirement
        settings = [required.level, required.error_budget, self.gate_set, self.cost, self.seed]
        steps = [described(group) for group in (self.opening, self.body, self.ending)]
        target = required.target and required.target.id
        return identity.digest("recipe", [VERSION, steps, settings, target])

    def run(self, source: Program, format: Format | None, *, progress: bool = False) -> Result:
        """Runs the steps, and then fits the program to a format, if one is given."""
        check_source(source, self.requirement)
        fit = self._fitting(source, format)
        events = Events(self.observers, source=source.sources[0].name if source.sources else None)
        total = sum(1 for _ in Group((self.opening, self.body, self.ending, fit)).leaves())
        cost = self.cost or self.body.cost or "gates"
        with Progress(total, enabled=progress) as bar, Interruption() as interruption:
            settings = (self.requirement, self.gate_set, self.cost, self.seed)
            runner = Runner(*settings, events, bar, interruption)
            chain = runner.run(self.opening, Chain(source), Policy(cost, keep_idle=False))
            chain = runner.run(self.body, chain, Policy(cost))
            chain = runner.finish(self.ending, chain, cost)
            if chain.guarantee.level != Level.RESOURCE_ONLY:
                # A change of format always has a receipt, so that the bundle tells which it was.
                changed = format is not None and format.name != (source.format or "qasm3")
                chain = runner.finish(fit, chain, cost, keep_idle=changed)
        program, receipts, guarantee = chain
        if self.gate_set is not None:
            _check_gates(program, self.gate_set)
        bundle = Bundle(source, receipts)
        check_names(bundle, program)
        check_result(program, guarantee, self.requirement)
        events.emit("run finished", relation=guarantee.relation, receipt_count=len(receipts))
        outcome = (runner.notes, runner.skipped, interruption.requested, self.gate_set)
        return Result(program, bundle, guarantee, *outcome, format)

    def _fitting(self, source: Program, format: Format | None) -> Group:
        if format is None or format.fit is None:
            return Group(())
        pass_, options = self.registry.find_pass(format.fit), {}
        if "keep" in option_fields(pass_):
            bodies = (r.body for r in source.routines.values() if r.body is not None)
            names = {op.name for body in bodies for op in body.table if isinstance(op, Gate)}
            options["keep"] = sorted(names)
        return pipeline_of([(pass_, options)], self.registry).body


def _warn_of_idle_plugins(registry: Registry) -> None:
    fitting = {format.value.fit for format in registry.given("format")}
    if idle := [found for found in registry.given("pass") if found.name not in fitting]:
        names = ",".join(found.name for found in idle[:5])
        advice = f"to add them, use --passes default,{names}"
        warnings.warn(
            f"no pass of {idle[0].plugin} is in the default pipeline; {advice}", stacklevel=1
        )


def _usable_gates(gate_set: frozenset[str] | None, target: Target | None) -> frozenset[str] | None:
    if target is None:
        return gate_set
    if gate_set is not None and not gate_set <= target.gates:
        cause = f"the target {target.name!r} lacks {', '.join(sorted(gate_set - target.gates))}"
        raise InputError("CONF007", cause, "leave out the gate set, or choose among the target's")
    return gate_set or target.gates


def _check_gates(program: Program, gate_set: frozenset[str]) -> None:
    for routine in program.routines.values():
        body = routine.body
        for code, op in enumerate(body.table) if body is not None else ():
            modified = isinstance(op, Adjoint | Controlled | Power)
            if body is not None and (
                modified or (isinstance(op, Gate) and op.name not in gate_set)
            ):
                cause = (
                    f"{op.name} is left, and is not in the gate set {','.join(sorted(gate_set))}"
                )
                error = InputError("CONF008", cause, "add gates to the set")
                raise program.locate(error, body.spans[body.codes.tolist().index(code)])
