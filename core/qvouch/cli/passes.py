"""`qvouch passes`."""

import json
from collections import Counter
from typing import Annotated, Any

import attrs

from qvouch.cli import options, output
from qvouch.errors import QvouchError
from qvouch.formats.files import read_text
from qvouch.formats.registry import BUILT_IN
from qvouch.formats.toml_file import Table
from qvouch.formats.values import describe
from qvouch.pipeline.config import option_fields, option_types
from qvouch.plugins.registry import Provided, Registry
from qvouch.report.text import table


def command(
    name: Annotated[
        str | None, options.argument("NAME", "Describe this pass, or print this preset's file.")
    ] = None,
    plugins: options.Plugins = None,
    as_json: options.Json = False,
) -> None:
    """List the passes with their options, and the presets, formats and observers."""
    registry = Registry(plugins or ())
    if name is not None and registry.find("pass", name) is None and registry.has_preset(name):
        preset = next(each for each in registry.all("preset") if each.name == name)
        data = {"ok": True, "presets": [_preset_data(preset)]}
        output.emit(data, read_text(preset.value).rstrip(), as_json)
        return
    if name is not None:
        wanted = registry.find_pass(name)
        found = next(_pass_data(p) for p in registry.all("pass") if p.name == wanted.name)
        lines = [f"{name} ({found['plugin']})", "", found["description"], *_option_lines(found)]
        output.emit({"ok": True, "passes": [found]}, "\n".join(lines), as_json)
        return
    provided = {kind: registry.all(kind) for kind in ("pass", "preset", "format", "observer")}
    for kind, entries in provided.items():
        for clash in (n for n, count in Counter(e.name for e in entries).items() if count > 1):
            owners = " and ".join(entry.plugin for entry in entries if entry.name == clash)
            output.warn(f"the {kind} {clash!r} is defined more than once, by {owners}")
    data = {
        "ok": True,
        "passes": [_pass_data(found) for found in sorted(provided["pass"], key=lambda p: p.name)],
        "presets": [_preset_data(found) for found in provided["preset"]],
        "formats": [own.name for own in BUILT_IN] + [found.name for found in provided["format"]],
        "observers": [found.name for found in provided["observer"]],
        "failed_plugins": {plugin: str(error) for plugin, error in registry.failures.items()},
    }
    output.emit(data, _listing(data), as_json)


def _pass_data(found: Provided) -> dict[str, Any]:
    types = option_types(found.value)
    listed = {}
    for key, field in option_fields(found.value).items():
        default: Any = field.default
        if hasattr(default, "factory"):
            default = None if default.takes_self else default.factory()
        required = default is attrs.NOTHING
        listed[key] = {
            "type": describe(types[key]),
            "required": required,
            "default": None if required else json.loads(json.dumps(default, default=str)),
            "help": field.metadata.get("help", ""),
        }
    named = {"name": found.name, "plugin": found.plugin, "id": found.value.id}
    return {**named, "description": found.value.description, "options": listed}


def _preset_data(found: Provided) -> dict[str, Any]:
    try:
        description = Table.read(found.value).get("description", str, "")
    except QvouchError as error:
        description = f"(unreadable: {error.cause})"
    return {"name": found.name, "plugin": found.plugin, "description": description}


def _option_lines(entry: dict[str, Any]) -> list[str]:
    lines = []
    for key, option in entry["options"].items():
        default = "required" if option["required"] else f"default {json.dumps(option['default'])}"
        default = default.replace("default null", "optional")
        lines.append(f"  {key}: {option['type']}; {default}. {option['help']}".rstrip())
    return lines


def _listing(data: dict[str, Any]) -> str:
    def rows(entries: list[dict[str, Any]]) -> list[list[str]]:
        found = []
        for entry in entries:
            summary = " ".join(entry["description"].partition("\n\n")[0].split())
            origin = "" if entry["plugin"] == "built-in" else f" [{entry['plugin']}]"
            found.append([entry["name"], summary + origin])
            found += [["", line] for line in _option_lines({"options": {}, **entry})]
        return found

    parts = [
        table(["pass", ""], rows(data["passes"])),
        table(["preset", ""], rows(data["presets"])),
    ]
    parts += [f"{kind}: {', '.join(data[kind])}" for kind in ("formats", "observers") if data[kind]]
    return "\n\n".join(parts)
