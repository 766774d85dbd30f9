"""What `optimize` returns, and writing it out."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from attrs import field, frozen

from qvouch.check.guarantee import Guarantee
from qvouch.errors import InputError, QvouchError, Rejected
from qvouch.formats.chain import CheckedChain
from qvouch.formats.files import PathLike, check_writable, is_same_file, is_stream, write_files
from qvouch.formats.registry import (
    BUNDLE_SUFFIX,
    Format,
    Origin,
    as_bytes,
    check_executable,
    output_format,
    parse,
    render,
    split_entry,
)
from qvouch.ir.program import Program
from qvouch.ir.resources import COUNTS, Resources, resources
from qvouch.pipeline.json_data import guarantee_data


@frozen(eq=False, repr=False)
class Result(CheckedChain):
    """An optimized program, with the receipts that lead to it.

    `skipped` has the error of each pass that failed under `on_failure = "skip"`. If Ctrl-C
    `interrupted` the run, the program is the best one found until then.
    """

    notes: tuple[str, ...] = ()
    skipped: Mapping[str, QvouchError] = field(factory=dict)
    interrupted: bool = False
    gate_set: frozenset[str] | None = None
    _format: Format | None = None

    @property
    def before(self) -> Resources:
        return resources(self.bundle.source)

    @property
    def after(self) -> Resources:
        return resources(self.program)

    def save(self, output: PathLike, *, receipts: PathLike | None = None) -> None:
        """Writes the program and the bundle, by default under the same name with the suffix .qvr.

        The suffix selects the format. For OpenQASM, that is the version which the run aimed at.
        """
        by_suffix = output_format(self.program, output)
        aimed_at = self._format if self._format and self._format.executable else by_suffix
        is_qasm = Path(output).suffix.lower() == ".qasm"
        publish(self, aimed_at if is_qasm else by_suffix, output, receipts)

    def summary(self) -> dict[str, Any]:
        """JSON data, as `optimize --json` prints it."""
        return {
            "ok": True,
            **guarantee_data(self.guarantee, self.assumptions),
            "input_graph_id": self.input_graph_id,
            "output_graph_id": self.output_graph_id,
            "before": counts(self.before),
            "after": counts(self.after),
            "passes": [receipt.name for receipt in self.receipts],
            "notes": self.notes,
            "skipped": {name: str(error) for name, error in self.skipped.items()},
            "interrupted": self.interrupted,
        }

    def __repr__(self) -> str:
        return f"<Result: {self.before.gates} to {self.after.gates} gates, {self.relation}>"

    def _repr_html_(self) -> str:
        html: str = import_module("qvouch.report.notebook").result_html(self)
        return html


def publish(result: Result, format: Format, output: PathLike, receipts: PathLike | None) -> None:
    """The bundle lands first, so a new output never stands beside an old bundle."""
    from qvouch.formats.bundle import write_bundle

    content = checked_content(result.program, result.guarantee, format)
    write_files({bundle_path(output, receipts): write_bundle(result.bundle), output: content})


def write_program(result: Result, format: Format, output: PathLike, source: PathLike) -> None:
    """The program without its bundle, which would otherwise have kept the source."""
    if format.lossy and not is_stream(output) and is_same_file(output, split_entry(source)[0]):
        cause = f"the input would be replaced by {format.name}, which does not keep all of it"
        raise InputError("FILE003", cause, "give the output another name", file=str(output))
    write_files({output: checked_content(result.program, result.guarantee, format)})


def counts(counted: Resources) -> dict[str, int]:
    return {name: getattr(counted, name) for name in COUNTS}


def bundle_path(output: PathLike, receipts: PathLike | None) -> Path:
    """The bundle of an output that is thrown away goes the same way, unless it is named."""
    path = Path(output)
    if path.is_dir():
        remedy = "name a file, or use --out-dir for a batch"
        raise InputError("FILE003", "the output is a folder", remedy, file=str(output))
    if path == Path(os.devnull):
        return Path(receipts or path)
    if receipts is None and is_stream(path):
        remedy = "say where the bundle goes with --receipts"
        raise InputError("FILE003", "the output is not a plain file", remedy, file=str(output))
    bundle = path.with_suffix(BUNDLE_SUFFIX) if receipts is None else Path(receipts)
    if is_same_file(bundle, path):
        cause = "the output and the bundle would be the same file"
        raise InputError("FILE003", cause, "give them different names", file=str(output))
    return bundle


def check_bundle_path(bundle: PathLike, *inputs: Program | PathLike) -> None:
    check_writable(bundle)
    files = (split_entry(given)[0] for given in inputs if not isinstance(given, Program))
    if not is_stream(bundle) and any(is_same_file(bundle, file) for file in files):
        cause = "the bundle would be written over the input"
        raise InputError("FILE003", cause, "give it another name", file=str(bundle))


def checked_content(program: Program, guarantee: Guarantee, format: Format) -> bytes:
    """The file's bytes, once they have been read back as the same program."""
    check_executable(guarantee, format)
    content = render(format, program)
    if format.read is not None and not format.lossy:
        _check_read_back(program, content, format)
    return as_bytes(content)


def _check_read_back(program: Program, content: str | bytes, format: Format) -> None:
    remedy = "write a .qvg file instead, and please report this"
    try:
        with warnings.catch_warnings(action="ignore"):
            found = parse(format, content, Origin("output", Path(), program.loop_bound))
    except InputError as error:
        cause = f"the {format.name} output does not read back: {error.cause}"
        raise Rejected("WTRN007", cause, remedy) from None
    if found.id != program.id:
        raise Rejected("WTRN007", f"the {format.name} output reads back as another graph", remedy)
