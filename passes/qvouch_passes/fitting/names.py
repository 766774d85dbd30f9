"""Keeps the root's registers and parameters as they are, unless the text cannot."""

import re
from collections.abc import Iterable, Sequence

from attrs import evolve

import qvouch
from qvouch import CircuitBuilder, Port, Program, ProgramEditor, Root, Routine
from qvouch_passes.fitting.gates import MODIFIED, allowed_gates, gate_names

# Other tools keep gates, functions and registers in one namespace.
_BUILT_IN = {
    2: frozenset(("U", "CX", "sin", "cos", "tan", "exp", "ln", "sqrt")),
    3: frozenset(("U", "CX", "phase", "cphase")),
}


def _can_be_written(name: str, version: int) -> bool:
    empty = Routine.inferred("main", [Port(name, 1)], CircuitBuilder().region(), {})
    try:
        qvouch.dumps(Program([empty], [Root("main")]), format=f"qasm{version}")
    except qvouch.InputError:
        return False
    return True


def unused_name(wanted: str, taken: set[str]) -> str:
    while wanted in taken:
        wanted += "_"
    taken.add(wanted)
    return wanted


def reserved_names(editor: ProgramEditor, version: int) -> set[str]:
    gates = allowed_gates(editor, version, ()) - MODIFIED - {"u"}
    if version == 2 and editor.program.format != "qasm2":
        gates = frozenset(qvouch.gates.__all__)
    opaque = (name for name, routine in editor.program.routines.items() if routine.body is None)
    return {*gates, *gate_names(editor), *_BUILT_IN[version], *opaque}


def fit_names(editor: ProgramEditor, version: int) -> None:
    main = editor.program.main
    reserved = reserved_names(editor, version)
    taken = reserved | {port.name for port in main.ports} | set(main.params)

    def fitted(name: str, others: Iterable[str] = ()) -> str:
        fine = name not in reserved and name not in others and (version == 3 or name[:1].islower())
        if fine and _can_be_written(name, version):
            return name
        stem = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")
        stem = stem[0].lower() + stem[1:] if stem[:1].isalpha() else f"r{stem}"
        return unused_name(stem if _can_be_written(stem, version) else f"{stem}_", taken)

    qubits = [port for port in main.ports if port.type == "qubit"]
    physical = bool(qubits) and all(port == Port(f"${n}") for n, port in enumerate(qubits))
    ports = [port for port in main.ports if not physical or port.type == "bit"]
    ports = [
        evolve(p, name=fitted(p.name), size=p.width if version == 2 else p.size) for p in ports
    ]
    if physical:
        ports[:0] = [Port(unused_name("q", taken), len(qubits))] if version == 2 else qubits
    names = {port.name for port in ports}
    rename(editor, ports, [fitted(param, names) for param in main.params])


def rename(editor: ProgramEditor, ports: Sequence[Port], params: Sequence[str]) -> None:
    main = editor.program.main
    if (
        sorted(ports, key=lambda port: port.type == "bit") == main.wire_ports
        and tuple(params) == main.params
    ):
        return
    old, new = (
        [*(port.name for port in each), *named]
        for each, named in ((main.ports, main.params), (ports, params))
    )
    kept = set(old) & set(new)
    gone, added = ([name for name in names if name not in kept] for names in (old, new))
    if gone:
        editor.note(f"To fit the format, {_listed(gone)} became {_listed(added)}, in that order.")
    editor.apply("rename-registers", ports=tuple(ports), params=tuple(params))


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names if len(names) < 9 else [*names[:3], "...", names[-1]])
