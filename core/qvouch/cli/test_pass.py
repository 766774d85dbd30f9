"""`qvouch test-pass`."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

from qvouch.cli import output
from qvouch.cli.options import (
    Cost,
    ErrorBudget,
    GateSet,
    Json,
    Plugins,
    Require,
    Scheduler,
    TargetFile,
    argument,
    destination,
    option,
)
from qvouch.errors import InputError
from qvouch.formats.files import write_files
from qvouch.formats.registry import dump
from qvouch.synth.fuzzing.campaign import DEFAULT_TIME_LIMIT, Failure, run_campaign
from qvouch.synth.fuzzing.scopes import graph_of
from qvouch.synth.fuzzing.subject import Subject
from qvouch.synth.queries import operations


def command(
    name: Annotated[str, argument("NAME", "A pass, a preset or a rule file.")],
    plugin: Plugins = None,
    options: Annotated[
        str, option("--options", "TOML", "The pass's options, such as 'reach = 2, exact = true'.")
    ] = "",
    seconds: Annotated[
        float | None,
        option("--seconds", "S", "CPU time to search for, in each job. The default is 8."),
    ] = None,
    programs: Annotated[
        int | None,
        option("--programs", "N", "Try this many programs instead: the same on any machine."),
    ] = None,
    time_limit: Annotated[
        float,
        option("--time-limit", "S", "CPU time after which a run counts as endless: 5 by default."),
    ] = DEFAULT_TIME_LIMIT,
    save: Annotated[
        Path | None, destination("--output -o", "FILE", "Save a failing program, as .qasm or .qvg.")
    ] = None,
    require: Require = None,
    error_budget: ErrorBudget = None,
    gate_set: GateSet = None,
    target: TargetFile = None,
    cost: Cost = None,
    seed: Annotated[int, option("--seed", "N", "Chooses the programs. The default is 0.")] = 0,
    jobs: Annotated[
        int, option("--jobs -j", "N", "Searches to run at once. The default is 1.", min=1)
    ] = 1,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Feed a pass enumerated and random programs, and print the smallest on which it fails.

    A failure is a refused edit, a crash, non-determinism or non-termination, and makes the exit
    code 1.
    """
    output.will_write(save)
    files = tuple(str(file.absolute()) for file in plugin or ())
    settings = {"require": require, "error_budget": error_budget, "gate_set": gate_set}
    report = run_campaign(
        Subject(name, files, _inline_table(options), {**settings, "target": target, "cost": cost}),
        programs=programs,
        seconds=seconds,
        seed=seed,
        time_limit=time_limit,
        jobs=jobs,
        scheduler=scheduler,
    )
    failure = report.failure
    data: dict[str, Any] = {
        "ok": failure is None,
        "pass": name,
        "programs": report.programs,
        "fired": report.fired,
        "declined": sum(report.declined.values()),
        "warnings": [report.warning] if report.warning else [],
    }
    if failure:
        data |= {"code": "SYNT009", "message": failure.message, "kind": failure.kind}
        data |= {"program": failure.text, "operations": operations(failure.program)}
    if not as_json:
        output.write(str(report))
    if report.warning:
        output.warn(report.warning)
    if failure and save:
        _save(failure, save)
    output.emit(data, "", as_json)
    raise output.Exit(1 if failure else 0)


def _save(failure: Failure, file: Path) -> None:
    if file.suffix.lower() == ".qvg":
        dump(graph_of(failure.program), file)
    elif failure.text.startswith("OPENQASM"):
        write_files({file: failure.text.encode()})
    else:
        output.warn(f"OpenQASM cannot express this exact graph, so it is saved as {file}.qvg")
        dump(graph_of(failure.program), f"{file}.qvg")


def _inline_table(text: str) -> dict[str, Any]:
    try:
        table: dict[str, Any] = tomllib.loads(f"options = {{ {text} }}")["options"]
    except ValueError:
        remedy = """write KEY = VALUE pairs as in TOML, such as 'depth = 2, mode = "fast"'"""
        raise InputError("CLI001", f"cannot read the options {text!r}", remedy) from None
    return table
