"""Writes a new plugin from the templates in this folder."""

import keyword
import re
import sys
import tempfile
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

import jinja2

from qvouch.errors import InputError
from qvouch.formats.files import check_writable
from qvouch.plugins.registry import Registry

_PLACES = {
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    "example.qasm": "example.qasm",
    "plugin.py": "src/{module}/__init__.py",
    "test.py": "tests/test_{module}.py",
}


def write_plugin(folder: Path) -> list[Path]:
    """Creates the folder, whole or not at all. The plugin is named after it."""
    name, module = folder.name, folder.name.replace("-", "_")
    _check_name(name, module)
    if folder.exists() or folder.is_symlink():
        raise InputError("FILE003", "it already exists", "choose another name", file=str(folder))
    check_writable(folder)
    places = {template: place.format(module=module) for template, place in _PLACES.items()}
    try:
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".qvouch-") as staging:
            for template, place in places.items():
                file = Path(staging, name, place)
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(_rendered(template, name, module), encoding="utf-8")
            Path(staging, name).rename(folder)
    except OSError as error:
        cause, remedy = f"cannot write the plugin: {error.strerror}", "check that the disk has room"
        raise InputError("FILE003", cause, remedy, file=str(folder)) from None
    return [folder / place for place in places.values()]


def _rendered(template: str, name: str, module: str) -> str:
    source = files(__name__).joinpath(f"{template}.j2").read_text(encoding="utf-8")
    page: jinja2.Template = jinja2.Template(source, keep_trailing_newline=True)
    return page.render(name=name, module=module)


def _check_name(name: str, module: str) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name) or len(name) > 60:
        remedy = "use up to 60 lower-case letters, digits and hyphens, such as my-pass"
        raise InputError("SYNT010", f"{name!r} cannot name a package", remedy)
    registry = Registry()
    is_a_step = any(registry.find(kind, name) for kind in ("pass", "preset"))
    is_a_module = module in sys.stdlib_module_names or ((spec := find_spec(module)) and spec.origin)
    if keyword.iskeyword(module) or is_a_step or is_a_module:
        cause = f"{name!r} is taken by a pass, a preset, a Python keyword or an installed module"
        raise InputError("SYNT010", cause, "choose another name")
