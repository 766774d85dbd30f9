"""api.txt lists what is public. Lines may be added to it, but never removed or changed.

To add the lines of new names: python tests/release/test_public_api.py
"""

import inspect
import re
from importlib import import_module
from pathlib import Path
from typing import get_args

import qvouch
from qvouch.check.guarantee import Guarantee, Placement
from qvouch.check.receipt import Bundle, Receipt
from qvouch.cli.main import COMMANDS
from qvouch.ir.gate_table import Definition, Primitive
from qvouch.ir.resources import Resources
from qvouch.pipeline.config import option_fields
from qvouch.plugins.registry import Registry

SNAPSHOT = Path(__file__).with_name("api.txt")
MODULES = [
    *("qvouch", "qvouch.gates", "qvouch.ops", "qvouch.analysis", "qvouch.convexity", "qvouch.lang"),
    *("qvouch.synth", "qvouch.synth.tree", "qvouch.synth.make", "qvouch.synth.strategies"),
    *("qvouch.interop.pytket", "qvouch.interop.qiskit", "qvouch.interop.qref"),
    "qvouch_passes.foreign",
]
# Users receive these, and never make them.
GIVEN = {"Audit", "Editor", "Estimate", "Node", "ProgramEditor", "Result", "Window"}
# These have no public name. Users receive them, and may read their fields but for those given.
UNNAMED = {
    Bundle: {"file_bytes"},
    Receipt: {"evidence"},
    Guarantee: {"level"},
    **dict.fromkeys((Placement, Resources, Definition, Primitive), ()),
}
ASSIGNED = r"self\.(\w+)(?=(?:, self\.\w+)*(?::.*)? = )"


def signature(name, function):
    """A line for each parameter, so that more can be added."""
    declared = inspect.signature(function).parameters.values()
    for place, each in enumerate(p for p in declared if p.name != "self"):
        where = place if each.kind <= each.POSITIONAL_OR_KEYWORD else "*"
        label = "_" if each.kind == each.POSITIONAL_ONLY else each.name
        yield f"{name}({where}: {label}{'' if each.default is each.empty else '=...'})"


def ours(value):
    return getattr(value, "__module__", "").startswith("qvouch")


def members(path, kind, public):
    """What a class inherits from a public one is listed there."""
    inherited = {base for other in kind.__mro__[1:] if other in public for base in other.__mro__}
    yield from (f"{path} is a {base.__name__}" for base in kind.__bases__ if base in public)
    own = [base for base in kind.__mro__ if ours(base) and base not in inherited]
    keys = {key for base in own for key in (*vars(base), *inspect.get_annotations(base))}
    for base in own:
        keys.update(re.findall(ASSIGNED, inspect.getsource(base)))
    for key in keys.difference(*map(dir, inherited)):
        if not key.startswith("_"):
            yield f"{path}.{key}"
            method = getattr(kind, key, None)
            if inspect.isfunction(method) or inspect.ismethod(method):
                yield from signature(f"{path}.{key}", method)


def names_in(module):
    exported = {name: getattr(module, name) for name in module.__all__}
    public = [*filter(inspect.isclass, exported.values()), qvouch.InputError, qvouch.ops.Op]
    for name, value in exported.items():
        path = f"{module.__name__}.{name}"
        yield path
        if not ours(value) or name in qvouch.gates.__all__:
            continue
        if inspect.isfunction(value):
            yield from signature(path, value)
        elif inspect.isclass(value):
            maker = getattr(value, "__init__", None)
            is_inherited = any(maker is base.__init__ for base in value.__bases__ if base in public)
            if name not in GIVEN and inspect.isfunction(maker) and not is_inherited:
                yield from signature(path, maker)
            yield from members(path, value, public)


def public_api():
    for module in MODULES:
        yield from names_in(import_module(module))
    for kind, private in UNNAMED.items():
        fields = inspect.get_annotations(kind).keys() - private
        yield from (f"<{kind.__name__}>.{field}" for field in fields)
    for name in COMMANDS:
        command = import_module(f"qvouch.cli.{name.replace('-', '_')}").command
        for each in inspect.signature(command, eval_str=True).parameters.values():
            parameter = get_args(each.annotation)[1]
            yield from (f"$ {name} {flag}" for flag in parameter.flags or [parameter.metavar])
    for kind in ("pass", "preset"):
        for found in Registry().all(kind):
            if found.plugin == "built-in":
                yield f"{kind} {found.name}"
                options = option_fields(found.value) if kind == "pass" else ()
                yield from (f"pass {found.name} {option}" for option in options)


def test_the_public_api_is_its_snapshot():
    listed, found = set(SNAPSHOT.read_text("utf-8").splitlines()), set(public_api())
    assert sorted(listed - found) == [], "these are public, and must stay"
    assert sorted(found - listed) == [], "these would become public for ever"


if __name__ == "__main__":
    lines = {*SNAPSHOT.read_text("utf-8").splitlines(), *public_api()}
    SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(lines)), "utf-8")
