"""Feeds a pass programs until it fails or the budget is spent, and shrinks the failure."""

import contextlib
import functools
import itertools
import math
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import attrs

from qvouch.errors import InputError, QvouchError
from qvouch.formats.files import PathLike
from qvouch.formats.registry import dumps, loads
from qvouch.pipeline.progress import Progress
from qvouch.pipeline.workers import run_tasks
from qvouch.plugins.passes import Pass
from qvouch.synth.fuzzing.explorer import Explorer
from qvouch.synth.fuzzing.scopes import graph_of
from qvouch.synth.fuzzing.stimuli import TOURS, Stimuli
from qvouch.synth.fuzzing.subject import Subject, clues, home_of
from qvouch.synth.fuzzing.trial import Sandbox, Trial
from qvouch.synth.notation import parse
from qvouch.synth.queries import operations
from qvouch.synth.shrinking import shrink
from qvouch.synth.tree import Program

DEFAULT_SECONDS, DEFAULT_TIME_LIMIT = 8.0, 5.0
# A fixed number of programs is split into streams of this length, whatever the number of workers.
STREAM_LENGTH = 2000
# After the pass has fired this often, only some programs are run twice.
_ALWAYS_TWICE = 100
# On a busy machine, or with a pass that waits, the clock ends a run before its CPU time does.
_CLOCK_FACTOR = 4
_FINE = ("idle", "changed", "declined")


@attrs.frozen
class Failure:
    """`kind` is `refused edit`, `crash`, `non-termination` or `non-determinism`."""

    kind: str
    message: str
    program: Program

    @property
    def text(self) -> str:
        """The program as OpenQASM if that reads back as the same graph, or else as Python."""
        graph = graph_of(self.program)
        for version in ("qasm2", "qasm3"):
            with contextlib.suppress(QvouchError), warnings.catch_warnings(action="ignore"):
                text: str = dumps(graph, format=version)
                if loads(text).id == graph.id:
                    return text
        return str(dumps(graph, format="python"))


@attrs.frozen
class Report:
    """Of the `programs` tried, the pass `fired` on some, and `declined` some as bad input."""

    name: str
    programs: int
    fired: int
    declined: Mapping[str, int]
    failure: Failure | None

    @property
    def warning(self) -> str | None:
        if self.fired or self.failure:
            return None
        return (
            f"{self.name} never changed a program, so its edits are untested; "
            "it may need an option, a gate set, an error budget or a target"
        )

    def __str__(self) -> str:
        share = f"{self.fired / max(self.programs, 1):.0%}"
        lines = [f"{self.name} fired on {self.fired:,} of {self.programs:,} programs ({share})."]
        for cause, _ in Counter(self.declined).most_common(1):
            lines.append(f"It declined {sum(self.declined.values()):,}, such as: {cause}")
        if self.failure is None:
            lines.append("No refused edit, crash, non-determinism or non-termination was found.")
        else:
            size = operations(self.failure.program)
            lines += [
                f"\nFAILED ({self.failure.kind}). The smallest such program has {size} "
                f"operation{'s' * (size != 1)}:\n",
                self.failure.text,
                self.failure.message,
            ]
        return "\n".join(lines)


class Stream(NamedTuple):
    """One sequence of programs, which ends after `programs` of them or `seconds` of CPU time."""

    subject: Subject
    seed: str
    programs: int | None
    seconds: float | None
    time_limit: float


def run_campaign(
    subject: Subject,
    *,
    programs: int | None = None,
    seconds: float | None = None,
    seed: int = 0,
    time_limit: float = DEFAULT_TIME_LIMIT,
    jobs: int = 1,
    scheduler: str | None = None,
) -> Report:
    """A number of `programs` gives the same report on any machine. Otherwise each job runs for
    `seconds` of CPU time."""
    if programs is not None and seconds is not None:
        raise InputError("SYNT008", "both a number of programs and a time were given", "give one")
    for amount in (programs, seconds, time_limit):
        if amount is not None and not 0 < amount <= 1e8:
            raise InputError("SYNT008", f"{amount} is out of range", "give a positive amount")
    name = ", ".join(step.pass_.name for step in subject.recipe().body.leaves())
    budgets: list[tuple[int | None, float | None]] = [(None, seconds or DEFAULT_SECONDS)] * jobs
    if programs is not None:
        starts = range(0, programs, STREAM_LENGTH)
        budgets = [(min(STREAM_LENGTH, programs - start), None) for start in starts]
    streams = [Stream(subject, f"{seed}/{n}", *b, time_limit) for n, b in enumerate(budgets)]
    reports = _reports(streams, jobs, scheduler)
    return Report(
        name if subject.module else subject.name,
        sum(report.programs for report in reports),
        sum(report.fired for report in reports),
        sum((Counter(report.declined) for report in reports), Counter()),
        reports[-1].failure,
    )


def _reports(streams: list[Stream], jobs: int, scheduler: str | None) -> list[Report]:
    """Those of the streams in order, up to the first that fails."""
    results: Any
    is_inline = jobs == 1 and scheduler is None
    progress = Progress(None, "programs") if is_inline else Progress(len(streams), "streams")
    if is_inline:
        results = ((n, run_stream(stream, progress.advance)) for n, stream in enumerate(streams))
    else:
        results = run_tasks(run_stream, streams, jobs=jobs, scheduler=scheduler)
    finished: dict[int, Report | QvouchError] = {}
    reports: list[Report] = []
    with contextlib.closing(results), progress:
        for number, result in results:
            finished[number] = result
            progress.advance(not is_inline)
            while (report := finished.get(len(reports))) is not None:
                if isinstance(report, QvouchError):
                    raise report
                reports.append(report)
                if report.failure:
                    return reports
    return reports


def run_stream(stream: Stream, tick: Callable[[], object] = bool) -> Report:
    recipe = stream.subject.recipe()
    found, target = clues(recipe), recipe.requirement.target
    stimuli = Stimuli(stream.seed, found.names, target.qubits if target else None)
    explorer = Explorer(stimuli, [*found.patterns, *map(parse, TOURS)])
    programs = itertools.islice(explorer, stream.programs)
    statuses: Counter[str] = Counter()
    declined: Counter[str] = Counter()
    failure, started, began = None, time.process_time(), time.monotonic()
    with contextlib.closing(_Judge(stream.subject)) as judge:
        for program in programs:
            twice = statuses["changed"] < _ALWAYS_TWICE or statuses.total() % 4 == 0
            trial = judge(program, stream.time_limit, twice=twice)
            statuses[trial.status] += 1
            if trial.status not in _FINE:
                failure = _smallest(judge, program, trial, stream.time_limit)
                break
            explorer.features = trial.features
            declined[trial.message] += trial.status == "declined"
            tick()
            spent = judge.seconds + time.process_time() - started
            if max(spent, (time.monotonic() - began) / _CLOCK_FACTOR) > (
                stream.seconds or math.inf
            ):
                break
    fired = statuses["changed"] + statuses["refused edit"] + statuses["non-determinism"]
    return Report(stream.subject.name, statuses.total(), fired, +declined, failure)


class _Judge:
    """Runs a program, and if the pass fires runs it again: with another hash seed and history."""

    def __init__(self, subject: Subject) -> None:
        self._sandboxes = [Sandbox(subject, 1), Sandbox(subject, 2)]
        self.seconds = self.slowest = 0.0

    def __call__(self, program: Program, time_limit: float, *, twice: bool = True) -> Trial:
        first = self._run(0, program, time_limit)
        if first.status != "changed" or not twice:
            return first
        second = self._run(1, program, time_limit)
        if second.status not in _FINE or second.result == first.result:
            return second
        return Trial(
            "non-determinism",
            "two runs made different edits\n  help: take randomness from editor.seed alone, keep "
            "no state between runs, and sort a set before looping over it",
        )

    def _run(self, number: int, program: Program, time_limit: float) -> Trial:
        trial = self._sandboxes[number].run(program, time_limit)
        self.seconds += trial.seconds
        if trial.status in _FINE:
            self.slowest = max(self.slowest, trial.seconds)
        return trial

    def close(self) -> None:
        for sandbox in self._sandboxes:
            sandbox.close()


def _smallest(judge: _Judge, program: Program, trial: Trial, time_limit: float) -> Failure:
    repeats = 3 if trial.status == "non-determinism" else 1
    seen = {program: trial}

    def fails(candidate: Program, limit: float = time_limit) -> bool:
        for _ in range(repeats):
            seen[candidate] = judge(candidate, limit, twice=trial.status != "non-termination")
            if seen[candidate].status == trial.status:
                return True
        return False

    # An endless run costs its whole limit, so a short one stands in, and the result is confirmed.
    limit = max(0.05, 2 * judge.slowest) if trial.status == "non-termination" else time_limit
    while True:
        smallest = shrink(program, functools.partial(fails, limit=min(limit, time_limit)))
        judge.close()
        if limit >= time_limit or smallest == program or fails(smallest):
            return Failure(trial.status, seen[smallest].message, smallest)
        limit *= 8


def check_pass(
    pass_: Pass | str,
    *,
    plugins: Iterable[PathLike] = (),
    options: Mapping[str, Any] | None = None,
    programs: int | None = None,
    seconds: float | None = None,
    seed: int = 0,
    time_limit: float = DEFAULT_TIME_LIMIT,
    require: str | None = None,
    error_budget: float | None = None,
    gate_set: str | Iterable[str] | None = None,
    target: PathLike | None = None,
    cost: str | None = None,
) -> Report:
    """`qvouch test-pass` for pytest: raises AssertionError with the smallest failing program.

    It warns if the pass never fired. The pass is a name, or a Pass at the top level of a module.
    """
    __tracebackhide__ = True
    module, name = (None, pass_) if isinstance(pass_, str) else home_of(pass_)
    settings = {"require": require, "error_budget": error_budget, "gate_set": gate_set}
    files = tuple(str(Path(plugin).absolute()) for plugin in plugins)
    subject = Subject(
        name, files, options or {}, {**settings, "target": target, "cost": cost}, module
    )
    report = run_campaign(
        subject, programs=programs, seconds=seconds, seed=seed, time_limit=time_limit
    )
    if report.failure:
        raise AssertionError(str(report))
    if report.warning:
        warnings.warn(report.warning, stacklevel=2)
    return report
