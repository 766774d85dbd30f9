"""One run of a pass on one program, in a process of its own that may hang or die."""

import contextlib
import hashlib
import os
import pickle
import signal
import subprocess
import sys
import time
import traceback
import warnings
from collections.abc import Iterable
from types import FrameType
from typing import Literal, NamedTuple, NoReturn

from qvouch.check.evidence import Edits
from qvouch.check.guarantee import Guarantee
from qvouch.check.receipt import Bundle
from qvouch.check.replay import check_source
from qvouch.errors import InputError, QvouchError, Rejected, Undecided
from qvouch.formats.bundle import write_bundle
from qvouch.pipeline.config import pipeline_of
from qvouch.pipeline.recipe import Recipe
from qvouch.plugins.running import Settings, run_pass
from qvouch.synth.errors import Unsupported
from qvouch.synth.fuzzing.coverage import FIRED, Coverage, Feature
from qvouch.synth.fuzzing.scopes import graph_of
from qvouch.synth.fuzzing.subject import Subject
from qvouch.synth.tree import Program

Status = Literal[
    "idle", "changed", "declined", "refused edit", "crash", "non-termination", "non-determinism"
]
# A pass that sleeps or waits uses no CPU time, so there is also a generous limit on the clock.
_CLOCK_FACTOR, _CLOCK_SLACK = 10, 10.0
_CHILD = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); "
    f"from {__name__} import serve; serve()"
)


class Trial(NamedTuple):
    """`result` is a digest of the output and its evidence. `seconds` are CPU time."""

    status: Status
    message: str = ""
    result: str = ""
    seconds: float = 0.0
    features: frozenset[Feature] = frozenset()


class Sandbox:
    """A Python process with its own hash seed, started when needed and again after it dies."""

    def __init__(self, subject: Subject, hash_seed: int) -> None:
        self._subject, self._hash_seed = subject, hash_seed
        self._process: subprocess.Popen[bytes] | None = None

    def run(self, program: Program, time_limit: float) -> Trial:
        if self._process is None:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _CHILD],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                # Idle BLAS threads spin, which would count against the pass's time.
                env={**os.environ, "PYTHONHASHSEED": str(self._hash_seed), "OMP_NUM_THREADS": "1"},
            )
            if (failure := self._ask(sys.path, self._subject)) is not True:
                self.close()
                died = Undecided("SYNT008", "the pass could not be loaded in a new process")
                raise failure if isinstance(failure, QvouchError) else died
        if isinstance(trial := self._ask((program, time_limit)), Trial):
            return trial
        status = self._process.wait()
        self.close()
        if status in (-signal.SIGVTALRM, -signal.SIGALRM):
            return Trial("non-termination", _overdue(time_limit), seconds=time_limit)
        how = f"signal {-status}" if status < 0 else f"exit code {status}"
        return Trial("crash", f"the pass ended its process, with {how}")

    def _ask(self, *messages: object) -> object:
        assert self._process and self._process.stdin and self._process.stdout
        try:
            for message in messages:
                pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (EOFError, BrokenPipeError):
            return None

    def close(self) -> None:
        if self._process is not None:
            with contextlib.suppress(BrokenPipeError), self._process as process:
                process.kill()
            self._process = None


class _Overdue(BaseException):
    """Not an Exception, so that the pass does not catch it by accident."""


def _interrupt(number: int, frame: FrameType | None) -> NoReturn:
    raise _Overdue


def _overdue(time_limit: float) -> str:
    return f"the pass had not finished after {time_limit:g} s"


def serve() -> None:
    """The child's side. Its timers end it even if the parent is gone."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    subject = pickle.load(sys.stdin.buffer)
    for stream in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGPROF, _interrupt)

    def answer(value: object) -> None:
        pickle.dump(value, answers)
        answers.flush()

    try:
        recipe = subject.recipe()
    except QvouchError as error:
        answer(error)
        return
    answer(True)
    coverage = Coverage(step.pass_.function for step in recipe.body.leaves())
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            answer(_timed(recipe, coverage, *pickle.load(requests)))


def _timed(recipe: Recipe, coverage: Coverage, program: Program, time_limit: float) -> Trial:
    # The first timer raises in Python code. The others kill a pass that it cannot reach.
    timers = {
        signal.ITIMER_PROF: time_limit,
        signal.ITIMER_VIRTUAL: time_limit + 1,
        signal.ITIMER_REAL: _CLOCK_FACTOR * time_limit + _CLOCK_SLACK,
    }
    started = time.process_time()
    try:
        for timer, seconds in timers.items():
            signal.setitimer(timer, seconds)
        try:
            trial = _trial(recipe, coverage, program)
        finally:
            for timer in timers:
                signal.setitimer(timer, 0)
    except _Overdue as error:
        trial = Trial("non-termination", _place(error) + _overdue(time_limit))
    return trial._replace(seconds=time.process_time() - started)


def _place(error: BaseException) -> str:
    """The last line of the pass's own code that was running."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if package not in {"qvouch", "__main__", *sys.stdlib_module_names}:
            return f"{frame.f_code.co_filename}:{line}: "
    return ""


def _trial(recipe: Recipe, coverage: Coverage, program: Program) -> Trial:
    """A pass for a device may act only on what is already routed, so it gets a second chance."""
    trial = _attempt(recipe, coverage, program, ())
    if trial.status not in ("idle", "declined") or recipe.requirement.target is None:
        return trial
    routed = _attempt(recipe, coverage, program, ("lower", "route"))
    if routed.status in ("idle", "declined"):
        return trial
    return routed._replace(message=f"{routed.message}\n  note: `lower` and `route` ran first")


def _attempt(recipe: Recipe, coverage: Coverage, program: Program, first: Iterable[str]) -> Trial:
    settings = Settings(recipe.requirement, recipe.gate_set, recipe.cost or "gates", recipe.seed)
    receipts, guarantee = [], Guarantee()
    try:
        graph = graph_of(program)
        check_source(graph, recipe.requirement)
    except (Unsupported, InputError, Rejected) as error:
        return Trial("declined", error.cause)
    try:
        for step in pipeline_of(first, recipe.registry).body.leaves():
            graph, receipt, _ = run_pass(step.pass_, graph, step.options, settings, guarantee)
            guarantee = guarantee.then(receipt.guarantee)
        source = graph
        with coverage.recording():
            for step in recipe.body.leaves():
                graph, receipt, _ = run_pass(step.pass_, graph, step.options, settings, guarantee)
                guarantee = guarantee.then(receipt.guarantee)
                receipts.append(receipt)
    except InputError as error:
        # A pass may turn a program down, but not by taking a symbolic angle for a number.
        if error.code == "EXPR003":
            return Trial("crash", f"{_place(error)}the angle {error.cause}: it is a parameter")
        return Trial("declined", error.cause)
    except QvouchError as error:
        return Trial("crash" if error.code == "PLUG011" else "refused edit", str(error))
    sections = [section for receipt in receipts for section in receipt.evidence]
    if not sections:
        return Trial("idle", features=frozenset(coverage.features()))
    claims = (claim for s in sections if isinstance(s, Edits) for claim in s.claims)
    edits = {Feature(1, (c.name, min(c.node_count, 6), min(len(c.after), 3))) for c in claims}
    result = hashlib.sha256(write_bundle(Bundle(source, tuple(receipts)))).hexdigest()
    # A branch that was seen before is new again in a run that edits.
    taken = coverage.features()
    edits |= {Feature(1, (*what, FIRED)) for _, what in taken}
    return Trial("changed", result=result, features=frozenset({FIRED, *taken, *edits}))
