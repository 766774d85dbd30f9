"""Runs a specification's programs on several back ends, and keeps what disagrees."""

import contextlib
import hashlib
import sqlite3
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from qvouch._version import VERSION
from qvouch.errors import InputError, QvouchError
from qvouch.formats.files import write_files
from qvouch.pipeline.progress import Progress
from qvouch.pipeline.recipe import Recipe
from qvouch.pipeline.workers import run_tasks
from qvouch.synth.backends import PEERS, evaluate, outcome_of, script
from qvouch.synth.comparison_file import Comparison
from qvouch.synth.errors import Unsupported
from qvouch.synth.interpreter import interpret
from qvouch.synth.notation import parse
from qvouch.synth.outcome import Outcome
from qvouch.synth.printers.notation import to_notation

VERDICTS = ("agrees", "differs", "fails", "unsupported")
_MAIN = '\n\nif __name__ == "__main__":\n'


class Run(NamedTuple):
    """One program, in the notation, on one back end."""

    program: str
    backend: str
    tolerance: float
    pipeline: str
    plugins: tuple[str, ...]


class Finding(NamedTuple):
    """`number` is the program's in the enumeration. A mismatch has a `file`."""

    number: int
    backend: str
    verdict: str
    detail: str
    cached: bool
    file: Path | None


def compare(
    comparison: Comparison, folder: Path, *, jobs: int | None = None, scheduler: str | None = None
) -> list[Finding]:
    """A finding for each program and back end. `folder` gets the cache and the mismatches."""
    settings = (comparison.tolerance, comparison.pipeline, comparison.plugins)
    numbered = [
        (number, Run(text, backend, *settings))
        for number, text in ((n, to_notation(comparison.enumerator[n])) for n in comparison.numbers)
        for backend in comparison.backends
    ]
    versions = {backend: _version(backend, comparison) for backend in comparison.backends}
    keys = [_digest(run.program, versions[run.backend], run.tolerance) for _, run in numbered]
    with _cache(folder) as cache, Progress(len(keys), "comparing") as progress:
        known = {key: rest for key, *rest in cache.execute("SELECT * FROM verdicts")}
        waiting = [index for index, key in enumerate(keys) if key not in known]
        progress.advance(len(keys) - len(waiting))
        runs, fresh = [numbered[index][1] for index in waiting], {}
        tasks = run_tasks(
            judge, runs, jobs=jobs, scheduler=scheduler, timeout=comparison.time_limit
        )
        for position, result in tasks:
            key = keys[waiting[position]]
            if isinstance(result, QvouchError):
                # A dead or slow worker may say more about the machine, so a rerun tries again.
                fresh[key] = ["fails", result.cause]
            else:
                fresh[key] = list(result)
                cache.execute("INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?)", (key, *result))
            progress.advance()
    findings = []
    for (number, run), key in zip(numbered, keys, strict=True):
        verdict, detail = known.get(key) or fresh[key]
        file = _saved(run, verdict, detail, folder)
        findings.append(Finding(number, run.backend, verdict, detail, key in known, file))
    return findings


def judge(run: Run) -> tuple[str, str]:
    """One of VERDICTS, and why."""
    program = parse(run.program)
    options: dict[str, Any] = {"pipeline": run.pipeline, "plugins": run.plugins}
    try:
        reference = interpret(program)
        outcome = evaluate(program, backend=run.backend, **options)
        return _verdict(outcome, reference, run.tolerance)
    except Unsupported as error:
        return "unsupported", error.cause
    except QvouchError as error:
        return "fails", error.cause
    except Exception as error:
        return "fails", f"{type(error).__name__}: {error}"[:300]


def _verdict(outcome: Outcome, reference: Outcome, tolerance: float) -> tuple[str, str]:
    distance = outcome.distance(reference)
    if distance <= tolerance + outcome.slack:
        return "agrees", ""
    but_for_phase = Outcome(outcome.branches).distance(reference) <= tolerance
    return "differs", "in global phase only" if but_for_phase else f"by {distance:.2g}"


def recheck(notation: str, backend: str, result: Callable[[], Any], tolerance: float) -> int:
    """Ends a saved mismatch: prints both results, and gives 1 if they still differ.

    Files that users keep import this, so its name and place must not change.
    """
    program = parse(notation)
    reference, outcome = interpret(program), outcome_of(result(), program, backend)
    for name, (bits, state) in [
        *(("expected", branch) for branch in reference.branches),
        *((backend, branch) for branch in outcome.branches),
    ]:
        print(f"{name}: bits {bits}, amplitudes {state.round(6)}")
    verdict, detail = _verdict(outcome, reference, tolerance)
    print(backend, verdict, detail)
    return int(verdict != "agrees")


def _saved(run: Run, verdict: str, detail: str, folder: Path) -> Path | None:
    file = folder / f"{run.backend}_{_digest(run.program)[:10]}.py"
    if verdict not in ("differs", "fails"):
        return None
    source = script(parse(run.program), run.backend, run.pipeline, run.plugins).split(_MAIN)[0]
    notation = "PROGRAM" if "\nPROGRAM = " in source else f'"""\n{run.program}"""'
    text = (
        f"# {run.backend} {verdict}: {detail!a}\n"
        "# Run this file to see it again. It exits with 1 for as long as the mismatch lasts.\n"
        f"{source}{_MAIN}    from {__name__} import recheck\n\n"
        f"    program = {notation}\n"
        f"    raise SystemExit(recheck(program, {run.backend!r}, result, {run.tolerance!r}))\n"
    )
    write_files({file: text.encode()})
    return file


def _version(backend: str, comparison: Comparison) -> str:
    """Whatever could change a back end's verdict on an unchanged program."""
    parts: list[object] = [backend, VERSION]
    if backend in PEERS:
        parts += [version(PEERS[backend]), backend == "catalyst" and version("pennylane")]
    if backend == "optimized":
        parts += [Recipe.of(pipeline=comparison.pipeline, plugins=comparison.plugins).id]
        parts += [Path(file).read_bytes() for file in comparison.plugins]
    return _digest(*parts)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@contextlib.contextmanager
def _cache(folder: Path) -> Iterator[sqlite3.Connection]:
    """Each verdict is committed as it arrives, so that an interrupted run loses none."""
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / "cache.sqlite"
    try:
        with contextlib.closing(sqlite3.connect(file, isolation_level=None)) as cache:
            cache.execute("PRAGMA synchronous = OFF")
            cache.execute("CREATE TABLE IF NOT EXISTS verdicts (key PRIMARY KEY, verdict, detail)")
            yield cache
    except sqlite3.Error as error:
        cause = f"cannot use the cache: {error}"
        raise InputError("FILE003", cause, "delete it to start afresh", file=str(file)) from None
