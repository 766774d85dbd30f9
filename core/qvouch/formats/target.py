"""Targets from TOML files, by a shipped name, and from Qiskit. No plugin is imported."""

import math
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from qvouch import limits
from qvouch.errors import InputError
from qvouch.formats.files import name_of
from qvouch.formats.suggest import choices, gate_choices
from qvouch.formats.toml_file import Table
from qvouch.ir.gate_table import GATES
from qvouch.ir.target import Target

_FEATURES = ("mid_circuit_measurement", "reset", "conditionals", "loops")
_KEYS = ("name", "gates", "qubits", "couplings", "directed", "dt", "durations", *_FEATURES)


def shipped_targets() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).with_name("targets").glob("*.toml"))}


def load_target(source: Any) -> Target:
    """Takes a TOML file, the name of a shipped target, or a Qiskit Target or backend.

    A shipped name never means a file, so that no file can stand in for it unnoticed.
    """
    if isinstance(source, Target):
        return source
    if not isinstance(source, str | os.PathLike):
        return target_from_qiskit(getattr(source, "target", source))
    name, shipped = os.fspath(source), shipped_targets()
    if isinstance(source, str) and name in shipped:
        return _read(shipped[name])
    if not Path(name).exists() and Path(name).name == name:
        remedy = f"give a TOML file or a shipped name; {choices(Path(name).stem, shipped)}"
        raise InputError("TRGT001", f"there is no target or file {name!r}", remedy)
    return _read(Path(name))


def _read(file: Path) -> Target:
    table = Table.read(file)
    table.allow(_KEYS)
    gates = table.require("gates", list[str])
    with table.at("gates"):
        if not gates:
            raise InputError("TRGT001", "the target has no gates", "list them")
        for name in gates:
            if name not in GATES:
                own_key = name in ("measure", "reset")
                remedy = f"leave it out: {name} is not a gate" if own_key else gate_choices(name)
                raise InputError("TRGT001", f"{name!r} is not a standard gate", remedy)
    qubits, couplings = table.get("qubits", int), _couplings(table)
    with table.at("qubits"):
        if qubits is not None and qubits < 1:
            raise InputError("TRGT001", f"the target has {qubits} qubits", "give it at least one")
    if qubits is None and couplings is not None:
        qubits = 1 + max((max(0, *pair) for pair in couplings), default=0)
    features = {key: table.get(key, bool, False) for key in _FEATURES}
    durations = _durations(table, [*gates, "measure", *["reset"] * features["reset"]])
    name, dt = table.get("name", str, Path(name_of(file)).stem), _time(table, "dt", least=0.001)
    with table.at("couplings"):
        return Target(name, gates, qubits, couplings, durations=durations, dt=dt, **features)


def _couplings(table: Table) -> list[list[int]] | None:
    pairs: list[list[int]] | None = table.get("couplings", list[list[int]])
    directed = table.get("directed", bool, False)
    if pairs is None:
        with table.at("directed"):
            if directed:
                raise InputError("TRGT002", "there are no couplings to direct", "list them")
        return None
    with table.at("couplings"):
        for pair in pairs:
            if len(pair) != 2:
                cause = f"the coupling {pair!s:.60} is not a pair of qubits"
                raise InputError("TRGT002", cause, "write couplings = [[0, 1], [1, 2]]")
    return pairs if directed else [*pairs, *(pair[::-1] for pair in pairs)]


def _time(table: Table, key: str, least: float = 0) -> float | None:
    value: float | None = table.get(key, float)
    with table.at(key):
        if value is not None and not least <= value <= 1e15:
            cause = f"{key} cannot last {value} nanoseconds"
            raise InputError("TRGT001", cause, f"give a time from {least} to 1e15")
    return value


def _durations(table: Table, needed: list[str]) -> dict[str, float]:
    """If there are any, there is one for everything: a missing one would pass for zero."""
    durations = table.table("durations")
    durations.allow(needed)
    missing = [name for name in needed if name not in durations.data]
    with table.at("durations"):
        if durations.data and missing:
            cause = f"there is no duration for {', '.join(missing)}"
            raise InputError("TRGT001", cause, "give each in nanoseconds; 0 is allowed")
    return {name: _time(durations, name) or 0 for name in durations.data}


def target_from_qiskit(device: Any) -> Target:
    """Keeps what holds all over the device: the gates that every qubit has, the couplings of the
    commonest two-qubit gate, the other such gates that have all of those, and the worst durations.
    """
    if not hasattr(device, "qargs_for_operation_name"):
        cause = f"a {type(device).__name__} is not a target"
        raise InputError("TRGT001", cause, "give a TOML file, a name, or a Qiskit Target")
    qubits = device.num_qubits or None
    # None stands for everywhere.
    places = {name: device.qargs_for_operation_name(name) for name in device.operation_names}
    standard = [name for name in sorted(places) if _is_standard(device, name)]
    linking = [places[name] for name in standard if GATES[name].qubit_count == 2]
    couplings = max(
        linking, key=lambda pairs: math.inf if pairs is None else len(pairs), default=None
    )
    limits.WIRES.check(qubits or 0)
    wanted = {1: {(qubit,) for qubit in range(qubits or 0)}, 2: couplings}

    def is_everywhere(name: str, width: int) -> bool:
        if name not in places or (width > 2 and couplings is not None):
            return False
        needed = wanted.get(width)
        return places[name] is None or (needed is not None and set(needed) <= set(places[name]))

    gates = [name for name in standard if is_everywhere(name, GATES[name].qubit_count)]
    reset = is_everywhere("reset", 1)
    timed = [name for name in (*gates, "measure", *["reset"] * reset) if name in places]
    durations = {name: _longest(device[name].values()) for name in timed}
    return Target(
        device.description or "qiskit",
        gates,
        qubits,
        couplings,
        durations=durations if any(durations.values()) else {},
        dt=device.dt and device.dt * 1e9,
        # Qiskit has no word for this, and lets any measurement stand anywhere.
        mid_circuit_measurement=True,
        reset=reset,
        conditionals="if_else" in places,
        loops={"for_loop", "while_loop"} <= places.keys(),
    )


def _is_standard(device: Any, name: str) -> bool:
    """A target may list a gate at one fixed angle, or another gate under a standard name."""
    gate = device.operation_from_name(name)
    if name not in GATES or isinstance(gate, type) or gate.name != name:
        return False
    bounded = getattr(device, "gate_has_angle_bounds", lambda _: False)(name)
    return not bounded and all(getattr(angle, "parameters", None) for angle in gate.params)


def _longest(properties: Iterable[Any]) -> float:
    return 1e9 * max((each.duration or 0.0 for each in properties if each is not None), default=0.0)
