"""Reads the TOML file that says which programs to compare, and on what."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from qvouch.formats.files import PathLike
from qvouch.formats.toml_file import Table
from qvouch.synth.backends import installed_backends, require_backend
from qvouch.synth.enumerator import Enumerator, Specification
from qvouch.synth.errors import bad_specification
from qvouch.synth.notation import parse

MAX_PROGRAMS = 100_000
_KEYS = (
    *("qubits", "bits", "template", "parts", "max_size", "sample", "seed"),
    *("backends", "pipeline", "tolerance", "time_limit"),
)


class Comparison(NamedTuple):
    enumerator: Enumerator
    numbers: Sequence[int]
    backends: tuple[str, ...]
    pipeline: str
    plugins: tuple[str, ...]
    tolerance: float
    time_limit: float


def read_comparison(
    file: PathLike, backends: Sequence[str] = (), plugins: Sequence[Path] = ()
) -> Comparison:
    """`backends`, if any, replace the file's."""
    table = Table.read(file)
    table.allow(_KEYS)
    for key in ("sample", "tolerance", "time_limit"):
        if table.get(key, int if key == "sample" else float, 1) <= 0:
            with table.at(key):
                raise bad_specification(f"{key} must be positive", "raise it, or leave it out")
    with table.at("max_size"):
        enumerator = Enumerator(_specification(table), max_size=table.require("max_size", int))
        count = enumerator.count()
        wanted = min(table.get("sample", int, count), count)
        if not 0 < wanted <= MAX_PROGRAMS:
            remedy = "set `sample`, or lower `max_size`" if wanted else "give each hole some part"
            cause = f"there are {wanted:,} programs, and 1 to {MAX_PROGRAMS:,} can be compared"
            raise bad_specification(cause, remedy)
    seed = table.get("seed", int, 0)
    numbers = range(count) if wanted == count else enumerator.sample(wanted, seed=seed)
    for name in backends:
        require_backend(name)
    with table.at("backends"):
        backends = backends or table.get("backends", list[str]) or installed_backends()[1:]
        for name in backends:
            require_backend(name)
    pipeline = table.get("pipeline", str, "default")
    if pipeline.lower().endswith(".toml"):
        pipeline = str((table.file.parent / pipeline).absolute())
    return Comparison(
        enumerator,
        numbers,
        tuple(dict.fromkeys(backends)),
        pipeline,
        tuple(str(plugin.absolute()) for plugin in plugins),
        table.get("tolerance", float, 1e-8),
        min(table.get("time_limit", float, 120.0), 1e6),
    )


def _specification(table: Table) -> Specification:
    if "template" in table.data:
        template = table.get("template", str)
        with table.at("template"):
            if table.data.keys() & {"qubits", "bits"}:
                cause = "a template states its own qubits and bits"
                raise bad_specification(cause, "remove those keys")
            parse(template)
    else:
        qubits, bits = table.get("qubits", int, 2), table.get("bits", int, 0)
        with table.at("qubits" if "qubits" in table.data else "bits"):
            parse(f"def main(qubits={qubits}, bits={bits}): _")
        # From all zeros most gates do nothing that shows, so each qubit is first turned off axis.
        turns = (
            f"ry({(7 + 3 * q) / 10}, {q}); rz({(4 + 5 * q) / 10}, {q}); " for q in range(qubits)
        )
        template = f"def main(qubits={qubits}, bits={bits}): {''.join(turns)}_"
    with table.at("parts"):
        return Specification.parse(table.require("parts", list[str]), template=template)
