"""`qvouch diff`."""

from pathlib import Path
from typing import Annotated

from qvouch.cli import options, output
from qvouch.errors import InputError
from qvouch.formats.registry import BUNDLE_SUFFIX, load
from qvouch.ir.program import Program
from qvouch.report.chain import NOT_CHECKED, open_bundle
from qvouch.report.differences import difference, difference_text
from qvouch.report.history import History


def command(
    first: Annotated[Path, options.argument("A", "A program, or a bundle for its output.")],
    second: Annotated[
        Path | None, options.argument("B", "The program or bundle to compare it with.")
    ] = None,
    loop_bound: options.LoopBound = None,
    plugins: options.Plugins = None,
    as_json: options.Json = False,
) -> None:
    """List the routines added, removed and changed from A to B, with their resources.

    One bundle alone compares its source with its output. The exit code is 0 either way.
    """

    def is_bundle(path: Path | None) -> bool:
        return path is not None and path.suffix.lower() == BUNDLE_SUFFIX

    def read(path: Path) -> Program:
        if is_bundle(path):
            return History.matching(open_bundle(path)).programs[-1]
        return load(path, loop_bound=loop_bound, plugins=plugins or ())

    if second is not None:
        a, b = read(first), read(second)
    elif is_bundle(first):
        programs = History.matching(open_bundle(first)).programs
        a, b = programs[0], programs[-1]
    else:
        raise InputError("CLI001", "there is nothing to compare with", "add B, or give a bundle")
    data = difference(a, b)
    text = difference_text(data, a, b)
    if is_bundle(first) or is_bundle(second):
        data, text = {**data, "checked": False}, f"{text}\n{NOT_CHECKED}"
    output.emit(data, text, as_json)
