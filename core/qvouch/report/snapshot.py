"""Writing the program as it stood within a chain."""

from pathlib import Path

from qvouch.check.intrinsics.programs import drop_phase
from qvouch.check.receipt import Bundle
from qvouch.errors import InputError
from qvouch.formats.files import write_files
from qvouch.formats.registry import QASM2, as_bytes, check_executable, output_format, render
from qvouch.report.chain import stated_guarantee, written_format
from qvouch.report.history import History


def write_snapshot(bundle: Bundle, at: int, path: Path, name: str | None) -> tuple[str, str]:
    """Returns the graph's id, and a remark on what the file leaves out. No pass is run."""
    program = shown = History.matching(bundle, at).programs[-1]
    format = output_format(program, path, name)
    if name is None and path.suffix.lower() == ".qasm" and at == len(bundle.receipts):
        format = written_format(bundle)
    check_executable(stated_guarantee(bundle, at), format)
    if format is QASM2:
        shown, _ = drop_phase(program)
    try:
        content = render(format, shown)
    except InputError as error:
        error.remedy = "write a .qvg file, which holds any program; `qvouch convert` lowers that"
        raise
    write_files({path: as_bytes(content)})
    remark = "" if shown.id == program.id else ", less its global phase, which OpenQASM 2 lacks"
    return program.id, remark
