"""Loading and saving programs, in the format that a name or a suffix selects."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from attrs import field, frozen

from qvouch import limits
from qvouch.check.guarantee import Guarantee, Level
from qvouch.check.verifier import verify
from qvouch.errors import InputError, QvouchError, Rejected
from qvouch.formats.files import PathLike, name_of, read_bytes, read_text, write_files
from qvouch.formats.suggest import choices
from qvouch.ir.program import Program

BUNDLE_SUFFIX = ".qvr"
# What a batch takes from a folder. Python files are not among them, since reading one runs it.
PROGRAM_SUFFIXES = (".qasm", ".qasm2", ".qasm3", ".qvg")


class Origin(NamedTuple):
    """What a reader may need besides the text: the file's name, its folder, and `--loop-bound`."""

    name: str
    folder: Path
    loop_bound: int | None = None


def _suffixes(given: str | Iterable[str]) -> tuple[str, ...]:
    each = [given] if isinstance(given, str) else given
    return tuple("." + suffix.lower().removeprefix(".") for suffix in each)


@frozen
class Format:
    """A reader, a writer or both. They take and give text, or bytes if it is `binary`.

    A writer only prints: `fit` names the pass that first lowers a program to what it can express.
    If that pass has an option `keep`, it receives the names of the standard gates in the source.
    Unless the format is `lossy`, `optimize` requires its output to read back as the same program.
    A program that is only a resource estimate cannot be written in an `executable` format.
    """

    name: str
    suffixes: tuple[str, ...] = field(converter=_suffixes)
    read: Callable[[Any, Origin], Program] | None = field(default=None, kw_only=True)
    write: Callable[[Program], Any] | None = field(default=None, kw_only=True)
    fit: str | None = field(default=None, kw_only=True)
    binary: bool = field(default=False, kw_only=True)
    lossy: bool = field(default=False, kw_only=True)
    executable: bool = field(default=True, kw_only=True)


def parse(format: Format, content: str | bytes, origin: Origin) -> Program:
    if format.read is None:
        raise InputError("FILE004", f"the format {format.name} cannot be read")
    program = format.read(content, origin)
    verify(program)
    return program


def render(format: Format, program: Program) -> Any:
    if format.write is None:
        raise InputError("FILE004", f"the format {format.name} cannot be written")
    for routine in program.routines.values() if format.executable else ():
        if routine.design is not None and routine.body is None:
            cause = f"{routine.name} is design-only, so it cannot be written as {format.name}"
            raise InputError("FILE004", cause, "bind it to a routine, or write .qvg or QREF")
    return format.write(program)


def _late(module: str) -> Any:
    """Readers load on first use; some belong to higher layers."""
    return import_module(f"qvouch.{module}")


def _qasm(version: int) -> Format:
    return Format(
        f"qasm{version}",
        (f".qasm{version}",),
        read=lambda text, origin: _late("formats.qasm").read_qasm(text, **origin._asdict()),
        write=lambda program: _late("formats.qasm").write_qasm(program, version),
        fit=f"fit-qasm{version}",
    )


QASM2, QASM3 = _qasm(2), _qasm(3)
GRAPH = Format(
    "qvg",
    (".qvg",),
    read=lambda data, _: _late("formats.graph").read_graph(data),
    write=lambda program: _late("formats.graph").write_graph(program),
    binary=True,
    executable=False,
)
QREF = Format(
    "qref",
    (".qref", ".json", ".yaml", ".yml"),
    read=lambda text, origin: _late("interop.qref.reading").read_qref(text, name=origin.name),
    write=lambda program: _late("interop.qref.writing").write_qref(program),
    lossy=True,
    executable=False,
)
# It has no suffix, so that only a request by name writes over a Python file.
PYTHON = Format(
    "python", (), write=lambda program: _late("lang.writer").write_python(program), lossy=True
)
BUILT_IN = (QASM2, QASM3, GRAPH, QREF, PYTHON)


def _registry(plugins: Iterable[object]) -> Any:
    """Plugins load only if the caller gets past the built-in formats."""
    return _late("plugins.registry").Registry(plugins)


def named_format(name: str, plugins: Iterable[object] = ()) -> Format:
    found = next((format for format in BUILT_IN if format.name == name), None)
    found = found or (registry := _registry(plugins)).find("format", name)
    if found is None:
        known = [each.name for each in (*BUILT_IN, *registry.all("format"))]
        raise InputError("FILE004", f"there is no format {name!r}", choices(name, known))
    return found


def _select(path: PathLike, name: str | None, plugins: Iterable[object]) -> Format | None:
    """None stands for OpenQASM of either version."""
    if name is not None:
        return named_format(name, plugins)
    suffix = Path(path).suffix.lower()
    if suffix in (".qasm", ""):
        return None
    found = next((format for format in BUILT_IN if suffix in format.suffixes), None)
    return found or _registry(plugins).format_for(suffix)


def output_format(
    program: Program, path: PathLike = "", name: str | None = None, plugins: Iterable[object] = ()
) -> Format:
    """The format named, or that of the suffix, or else OpenQASM in the program's own version."""
    suffix = Path(path).suffix.lower()
    if suffix == BUNDLE_SUFFIX or (suffix == ".py" and name != PYTHON.name):
        cause = f"a program cannot be written as a {Path(path).suffix} file"
        remedy = "end the name in .qasm or .qvg, or ask for .py with --format python"
        raise InputError("FILE004", cause, remedy, file=str(path))
    return _select(path, name, plugins) or (QASM2 if program.format == QASM2.name else QASM3)


def is_file_name(name: PathLike) -> bool:
    """Whether a pipeline, a pass or a target is given as a file, and not by its name."""
    return not isinstance(name, str) or name.lower().endswith(".toml") or Path(name).name != name


def split_entry(path: PathLike) -> tuple[Path, str | None]:
    """`prog.py:name` as its file and the name."""
    found = re.fullmatch(r"(.*\.py):([^/\\]+)", str(path), re.IGNORECASE)
    return (Path(found[1]), found[2]) if found else (Path(path), None)


def load(
    path: PathLike,
    *,
    format: str | None = None,
    loop_bound: int | None = None,
    plugins: Iterable[object] = (),
) -> Program:
    """Reads and verifies a program. A suffix that no format claims means OpenQASM.

    `prog.py:name` runs that Python file, and takes the routine of that name.
    """
    file, entry = split_entry(path)
    if format is None and file.suffix.lower() == BUNDLE_SUFFIX:
        remedy = "`qvouch show BUNDLE --at N -o FILE` writes a program from it"
        raise InputError("FILE004", "this is a bundle, not a program", remedy, file=str(file))
    try:
        if format is None and file.suffix.lower() == ".py":
            loading = _late("lang.loading")
            program: Program = loading.load_python(str(file), entry, loop_bound=loop_bound)
            return program
        chosen = _select(file, format, plugins) or QASM2
        content = read_bytes(file) if chosen.binary else read_text(file)
        return parse(chosen, content, Origin(name_of(file), file.parent, loop_bound))
    except QvouchError as error:
        # Programs know their sources by name alone, so that ids and bundles hold no folders.
        if error.file in (None, name_of(file)):
            error.file = str(file)
        raise


def loads(
    content: str | bytes,
    *,
    format: str | None = None,
    loop_bound: int | None = None,
    plugins: Iterable[object] = (),
) -> Program:
    """Reads and verifies a program: by default, text as OpenQASM and bytes as a graph file."""
    limits.FILE_BYTES.check(len(content))
    chosen = _select("", format, plugins) or (QASM2 if isinstance(content, str) else GRAPH)
    if isinstance(content, str) == chosen.binary:
        needed = "bytes" if chosen.binary else "text"
        raise InputError("FILE004", f"the format {chosen.name} is read from {needed}")
    if isinstance(content, str):
        content = content.removeprefix("\ufeff")
    return parse(chosen, content, Origin("<string>", Path(), loop_bound))


def dumps(program: Program, *, format: str | None = None, plugins: Iterable[object] = ()) -> Any:
    """The program as text, or as bytes in a binary format.

    Nothing is lowered: what the format cannot express is an InputError. `optimize` lowers it.
    """
    return render(output_format(program, name=format, plugins=plugins), program)


def dump(
    program: Program, path: PathLike, *, format: str | None = None, plugins: Iterable[object] = ()
) -> None:
    """Writes what `dumps` gives, whole or not at all. The suffix selects the format."""
    write_files({path: as_bytes(render(output_format(program, path, format, plugins), program))})


def check_executable(guarantee: Guarantee, format: Format) -> None:
    if format.executable and guarantee.level == Level.RESOURCE_ONLY:
        cause = f"the result is ResourceOnly, so it cannot be written as {format.name}, which runs"
        raise Rejected("WTRN004", cause, "write a .qvg file, and count it with `qvouch stats`")


def as_bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content
