"""`qvouch discover`."""

from pathlib import Path
from typing import Annotated

from qvouch.cli import output
from qvouch.cli.options import Json, destination, option
from qvouch.errors import InputError
from qvouch.formats.files import write_files
from qvouch.formats.suggest import plural
from qvouch.ir.gate_table import GATES
from qvouch.pipeline.config import check_gate_set
from qvouch.synth.discovery.rules import discover, rule_file
from qvouch.synth.specializer import parse_angle


def command(
    gate_set: Annotated[str, option("--gate-set", "GATES", "The gates, such as h,x,rz,cx.")],
    file: Annotated[Path, destination("--output -o", "FILE", "The rule file to write.")],
    qubits: Annotated[int, option("--qubits", "N", "The most qubits. The default is 2.")] = 2,
    size: Annotated[int, option("--size", "K", "The most gates a side. The default is 3.")] = 3,
    angles: Annotated[
        str, option("--angles", "ANGLES", "Constants to try as well, as in --angles=-pi/2,pi.")
    ] = "",
    as_json: Json = False,
) -> None:
    """Find the rewrite rules of a gate set, prove each with z3, and write them as a rule file.

    Rules that follow from smaller ones are left out. `qvouch optimize --passes FILE` applies the
    file, and so does `rules = "FILE"` in a pipeline.
    """
    names = list(filter(check_gate_set(gate_set).__contains__, GATES))
    constants = [parse_angle(text) for text in angles.split(",") if text.strip()]
    output.will_write(file)
    found = discover(names, qubits, size, constants)
    if not found.rules:
        raise InputError("SYNT002", "circuits this small have no rule", "raise --size or --qubits")
    arguments = f"--gate-set {','.join(names)} --qubits {qubits} --size {size}"
    if constants:
        arguments += f" --angles={','.join(map(str, constants)).replace(' ', '')}"
    write_files({file: rule_file(found.rules, f"qvouch discover {arguments}").encode()})
    reducing = sum(rule.after.count(";") < rule.before.count(";") for rule in found.rules)
    text = (
        f"{found.circuits:,} circuits have {found.classes:,} different meanings. "
        f"Of their equations, {found.implied:,} follow from others and "
        f"{found.unproved:,} were not proved.\n"
        f"Wrote {plural(len(found.rules), 'proved rule')} to {file}; {reducing:,} remove gates."
    )
    data = {"ok": True, **found._asdict(), "rules": len(found.rules), "reducing": reducing}
    output.emit({**data, "output": str(file)}, text, as_json)
