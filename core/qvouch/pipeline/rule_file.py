"""A pass from a TOML file of rules, with no Python."""

from pathlib import Path

from qvouch.errors import InputError
from qvouch.formats.files import PathLike, name_of
from qvouch.formats.toml_file import Table
from qvouch.plugins.passes import Pass
from qvouch.plugins.rules import Rule, rule_pass


def read_rule_file(path: PathLike) -> Pass:
    """Each [[rule]] has `before`, `after` and a `name`. The pass is named after the file."""
    top = Table.read(path)
    top.allow(("name", "description", "rule"))
    lines = enumerate(top.text.split("\n"), 1)
    headers = [number for number, line in lines if line.lstrip().startswith("[[")]
    rules = []
    for number, entry in enumerate(top.tables("rule"), 1):
        entry.allow(("name", "before", "after"))
        name = entry.get("name", str, f"rule-{number}")
        before, after = entry.require("before", str), entry.require("after", str)
        place = (str(path), headers[number - 1] if number <= len(headers) else None)
        try:
            rules.append(Rule(name, before=before, after=after))
        except InputError as error:
            error.file, error.line = place
            raise
        rules[-1]._place = place
    if not rules:
        remedy = "add a [[rule]] with the keys before and after"
        raise InputError("CONF003", "the file has no rule", remedy, file=str(path))
    return rule_pass(top.get("name", str, Path(name_of(path)).stem), rules)
