"""The entry point. It imports only the command that runs, and turns failures into messages."""

import gc
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from qvouch._version import VERSION
from qvouch.cli import output
from qvouch.errors import InputError, QvouchError
from qvouch.formats.suggest import suggestion
from qvouch.pipeline.failures import as_diagnostic

COMMANDS = {
    "optimize": "Run a pipeline, and write the result with its receipts",
    "audit": "Check a bundle of receipts (.qvr) again, with no plugin",
    "certify": "Prove two programs equivalent, whoever made them",
    "stats": "Count a program's resources",
    "convert": "Write a program in another format",
    "bind": "Build a program from a QREF design",
    "plan": "Try several pipelines and keep the best",
    "passes": "List the passes, their options, and the presets",
    "show": "Print a bundle's chain of receipts",
    "trace": "Follow a line between the output and the source",
    "diff": "Compare the routines and resources of two programs",
    "report": "Write a bundle as one HTML page",
    "new-plugin": "Start an installable plugin",
    "test-pass": "Look for programs on which a pass fails",
    "discover": "Find and prove rewrite rules",
    "compare": "Run generated programs on several simulators",
}
INTERRUPTED, CLOSED_PIPE = 130, 141


def main() -> NoReturn:
    # Start-up allocates much and frees nothing, so collecting during it is wasted time.
    gc.set_threshold(100_000)
    nowhere = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
    sys.stdout, sys.stderr = sys.stdout or nowhere, sys.stderr or nowhere
    status = run(sys.argv[1:])
    try:
        sys.stdout.flush()
    except OSError:
        # Python flushes again on its way out, and would complain of the closed pipe or full disk.
        os.dup2(nowhere.fileno(), sys.stdout.fileno())
    gc.freeze()
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """Runs one command line and returns its exit code."""
    try:
        with warnings.catch_warnings(), output.session(as_json="--json" in arguments):
            warnings.showwarning = output.show_warning
            try:
                return _dispatch(arguments)
            except BrokenPipeError:
                raise
            except KeyboardInterrupt:
                output.fail(QvouchError("CLI002", "interrupted"))
                return INTERRUPTED
            except Exception as error:
                if os.environ.get("QVOUCH_TRACEBACK"):
                    raise
                diagnostic = as_diagnostic(error)
                output.fail(diagnostic)
                return diagnostic.exit_code
    except OSError:  # even the message could not be written
        return CLOSED_PIPE


def _dispatch(arguments: Sequence[str]) -> int:
    if not arguments:
        raise InputError("CLI001", "no command was given", detail=_overview())
    name, *rest = arguments
    if name == "--version":
        output.emit({"ok": True, "version": VERSION}, f"qvouch {VERSION}", "--json" in rest)
        return 0
    if name == "help" and rest and not rest[0].startswith("-"):
        return _dispatch([rest[0], "--help"])
    if name in ("--help", "-h", "help"):
        output.write(_overview())
        return 0
    if name not in COMMANDS:
        remedy = suggestion(name, COMMANDS) or "`qvouch --help` lists the commands"
        raise InputError("CLI001", f"there is no command {name!r}", remedy)
    return _invoke(name, rest)


def _invoke(name: str, arguments: list[str]) -> int:
    from qvouch.cli.parsing import parse

    command = import_module(f"qvouch.cli.{name.replace('-', '_')}").command
    try:
        values = parse(name, command, arguments)
    except SystemExit:  # after --help
        return 0
    try:
        command(**values)
    except output.Exit as stop:
        return stop.code
    return 0


def _overview() -> str:
    commands = "\n".join(f"  {name:<12}{summary}" for name, summary in COMMANDS.items())
    return (
        "Usage: qvouch COMMAND [OPTIONS]\n\n"
        "Optimizes quantum programs and proves that it did not break them.\n\n"
        f"Commands:\n{commands}\n\n"
        "To start:\n"
        "  qvouch optimize in.qasm -o out.qasm --gate-set h,x,rz,cx\n"
        "  qvouch audit out.qvr --source in.qasm --output out.qasm\n\n"
        "`qvouch COMMAND --help` describes a command, and `qvouch --version` prints the version.\n"
        "Exit codes: 0 accepted, 1 rejected or different, 2 bad input or usage, 3 undecided."
    )
