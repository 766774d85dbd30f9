"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from qvouch.cli.parsing import Parameter
from qvouch.errors import InputError


def argument(metavar: str, help: str) -> Parameter:
    return Parameter((), metavar, help)


def option(flags: str, metavar: str, help: str, *, min: int | None = None) -> Parameter:
    """An option of type list may be given many times."""
    return Parameter(tuple(flags.split()), metavar, help, min)


def destination(flags: str, metavar: str, help: str) -> Parameter:
    """An option that names a file to write. `-` is stdout."""
    return Parameter(tuple(flags.split()), metavar, help, is_written=True)


def flag(name: str, help: str) -> Parameter:
    return Parameter((name,), "", help)


def given_only_with(needed: str, flags: dict[str, object]) -> None:
    """Refuses the first of the flags that has a value, since it would do nothing."""
    for name in (name for name, value in flags.items() if value is not None):
        raise InputError("CLI001", f"{name} does nothing without {needed}", "leave it out")


Source = Annotated[Path, argument("IN", "A program: OpenQASM, .qvg, QREF or FILE.py:NAME.")]
Bundle = Annotated[Path, argument("BUNDLE", "A .qvr file of receipts.")]
Json = Annotated[bool, flag("--json", "Print one JSON object.")]
Plugins = Annotated[
    list[Path] | None,
    option("--plugin", "FILE", "Make a Python file's passes and formats available. Repeatable."),
]
LoopBound = Annotated[
    int | None,
    option("--loop-bound", "N", "Assume that each while loop ends within N rounds.", min=1),
]
Require = Annotated[
    str | None,
    option(
        "--require",
        "RELATION",
        "The weakest relation to accept: exact, global-phase (the default), basis, distribution "
        "or resource-only.",
    ),
]
ErrorBudget = Annotated[
    float | None,
    option("--error-budget", "E", "The largest total error, in operator norm. The default is 0."),
]
GateSet = Annotated[
    str | None, option("--gate-set", "GATES", "Leave only these gates, such as h,x,rz,cx.")
]
TargetFile = Annotated[
    str | None,
    option("--target", "FILE|NAME", "The device: a TOML file, or an example such as grid."),
]
Seed = Annotated[int | None, option("--seed", "N", "The seed of every search. The default is 0.")]
Cost = Annotated[
    str | None,
    option("--cost", "COST", "What to reduce first: gates, two-qubit, t (T gates) or depth."),
]
PipelineName = Annotated[
    str | None,
    option("--pipeline", "FILE|PRESET", "A TOML file, or a preset: default, t-count or thorough."),
]
FormatName = Annotated[
    str | None,
    option(
        "--format",
        "FORMAT",
        "What to write: qasm2, qasm3, qvg, qref or python. By default the output's suffix decides.",
    ),
]
Receipts = Annotated[
    Path | None,
    destination(
        "--receipts", "FILE", "Where to write the bundle. The default is OUT, ending in .qvr."
    ),
]
OptionalReceipts = Annotated[
    Path | None, destination("--receipts", "FILE", "Write the proof as a bundle, for `audit`.")
]
Log = Annotated[
    Literal["text", "json"] | None,
    option("--log", "text|json", "Write an event for each pass to stderr."),
]
Jobs = Annotated[
    int | None,
    option("--jobs -j", "N", "Worker processes for a batch. The default is one a core.", min=1),
]
Scheduler = Annotated[
    str | None, option("--scheduler", "ADDRESS", "Run a batch on this Dask cluster.")
]
