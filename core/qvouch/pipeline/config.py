"""Pipelines, and reading them from TOML. Every name and option is checked before anything runs."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias, get_type_hints

import attrs

from qvouch import limits
from qvouch.errors import InputError
from qvouch.formats.files import PathLike, real_path
from qvouch.formats.registry import is_file_name
from qvouch.formats.requirements import parse_budget, parse_level
from qvouch.formats.suggest import choices, gate_choices
from qvouch.formats.toml_file import Table
from qvouch.formats.values import convert
from qvouch.ir.gate_table import GATES
from qvouch.plugins.passes import Pass
from qvouch.plugins.registry import Registry

Cost: TypeAlias = Literal["gates", "two-qubit", "t", "depth"]
OnFailure: TypeAlias = Literal["stop", "skip"]
DEFAULT_ROUNDS, MOST_ROUNDS = 20, 10_000


class Step(NamedTuple):
    """One pass. `unverified` is the kind of evidence short of proof that it may record."""

    pass_: Pass
    options: Any = None
    on_failure: OnFailure | None = None
    unverified: Literal["test", "provenance"] | None = None


class Group(NamedTuple):
    """Steps that run once, or for up to `max_rounds` rounds that each lower the cost."""

    steps: tuple[Step | Group, ...]
    max_rounds: int | None = None
    cost: Cost | None = None
    on_failure: OnFailure | None = None

    def leaves(self) -> Iterable[Step]:
        for step in self.steps:
            yield from step.leaves() if isinstance(step, Group) else [step]


class Pipeline(NamedTuple):
    """`settings` are a file's values for the keywords of `optimize`, which a caller overrides."""

    body: Group
    settings: dict[str, Any]
    observers: tuple[str, ...] = ()
    description: str = ""


def check_gate_set(gates: Any) -> frozenset[str]:
    if isinstance(gates, str):
        gates = gates.replace(",", " ").split()
    names = [name.lower() for name in convert(gates, list[str], "the gate set")]
    for name in names:
        if name not in GATES:
            raise InputError("CONF005", f"there is no standard gate {name!r}", gate_choices(name))
    if not names:
        raise InputError("CONF005", "the gate set is empty", "list gates, such as h,x,rz,cx")
    return frozenset(names)


def _check_budget(value: Any) -> Fraction:
    return parse_budget(
        value if isinstance(value, Fraction) else convert(value, float, "the error budget")
    )


def _check_seed(value: Any) -> int:
    seed: int = convert(value, int, "the seed")
    if not 0 <= seed < 1 << 63:
        raise InputError("CONF005", f"the seed must be from 0 to 2^63 - 1, not {seed}")
    return seed


# Each setting that both a file and a caller can give, and what checks it.
SETTINGS: dict[str, Any] = {
    "require": lambda value: parse_level(convert(value, str, "require")),
    "error_budget": _check_budget,
    "gate_set": check_gate_set,
    "seed": _check_seed,
    "cost": lambda value: convert(value, Cost, "cost"),
}
_STEP_KEYS = {
    "pass": ("options", "on_failure", "unverified"),
    "rules": ("on_failure",),
    "preset": ("on_failure",),
    "repeat": ("max_rounds", "cost", "on_failure"),
}


@attrs.define
class _Reading:
    """`within` are the files that include the present one, and `steps` counts those of them all."""

    registry: Registry
    within: list[Path] = attrs.Factory(list)
    included: dict[PathLike, tuple[Group, int]] = attrs.Factory(dict)
    steps: int = 0

    def count(self, steps: int) -> None:
        self.steps += steps
        limits.RECEIPTS.check(self.steps)

    def include(self, name: PathLike) -> Group:
        """Files that each include the next one twice can stand for billions of steps."""
        if name in self.included:
            self.count(self.included[name][1])
        else:
            before = self.steps
            self.included[name] = _read_file(name, self).body, self.steps - before
        return self.included[name][0]


def read_pipeline(name: PathLike, registry: Registry) -> Pipeline:
    """From a preset's name or a file's path."""
    return _read_file(name, _Reading(registry))


def _read_file(name: PathLike, reading: _Reading) -> Pipeline:
    top = Table.read(_pipeline_file(name, reading.registry))
    if real_path(top.file) in reading.within:
        raise InputError("CONF006", f"the pipeline {name} includes itself", "remove this step")
    limits.INCLUDE_DEPTH.check(len(reading.within))
    top.allow((*SETTINGS, "target", "on_failure", "observers", "description", "step"))
    settings = {}
    for key in filter(top.data.__contains__, SETTINGS):
        with top.at(key):
            settings[key] = SETTINGS[key](top.data[key])
    if (target := top.get("target", str)) is not None:
        settings["target"] = _beside(top, target)
    observers = top.get("observers", tuple[str, ...], ())
    with top.at("observers"):
        for observer in observers:
            reading.registry.find_observer(observer)
    reading.within.append(real_path(top.file))
    steps = _read_steps(top, "step", reading)
    reading.within.pop()
    if not steps:
        advice = 'for the usual passes, add a [[step]] with preset = "default"'
        warnings.warn(f"{top.file} has no step, so it optimizes nothing; {advice}", stacklevel=1)
    body = Group(steps, None, settings.get("cost"), top.get("on_failure", OnFailure))
    return Pipeline(body, settings, observers, top.get("description", str, ""))


def _beside(table: Table, name: str) -> PathLike:
    return table.file.parent / name if is_file_name(name) else name


def _pipeline_file(name: PathLike, registry: Registry) -> PathLike:
    if is_file_name(name):
        return name
    is_local = Path(name).is_file() and not registry.has_preset(str(name))
    return name if is_local else registry.require("preset", str(name))


def _read_steps(table: Table, key: str, reading: _Reading) -> tuple[Step | Group, ...]:
    entries = table.tables(key)
    with table.at(key):
        reading.count(len(entries))
    return tuple(_read_step(entry, reading) for entry in entries)


def _read_step(entry: Table, reading: _Reading) -> Step | Group:
    kinds = [kind for kind in _STEP_KEYS if kind in entry.data]
    if len(kinds) != 1:
        entry.allow([*_STEP_KEYS, *(key for keys in _STEP_KEYS.values() for key in keys)])
        with entry.at(kinds[1] if kinds else None):
            cause = "a step needs exactly one of the keys pass, rules, preset and repeat"
            raise InputError("CONF003", cause, "start each step with its own [[step]]")
    (kind,) = kinds
    if kind == "pass":
        return _read_pass(entry, reading.registry)
    entry.allow((kind, *_STEP_KEYS[kind]))
    on_failure = entry.get("on_failure", OnFailure)
    if kind == "repeat":
        rounds = entry.get("max_rounds", int, DEFAULT_ROUNDS)
        with entry.at("max_rounds"):
            if not 1 <= rounds <= MOST_ROUNDS:
                raise InputError("CONF005", f"max_rounds must be from 1 to {MOST_ROUNDS:,}")
        steps = _read_steps(entry, "repeat", reading)
        return Group(steps, rounds, entry.get("cost", Cost), on_failure)
    name = entry.get(kind, str)
    with entry.at(kind):
        if kind == "rules":
            return _rule_step(entry.file.parent / name, on_failure)
        body = reading.include(_beside(entry, name))
    return body._replace(on_failure=on_failure or body.on_failure)


def _rule_step(path: PathLike, on_failure: OnFailure | None = None) -> Step:
    from qvouch.pipeline.rule_file import read_rule_file

    return Step(read_rule_file(path), None, on_failure)


def _read_pass(entry: Table, registry: Registry) -> Step:
    with entry.at("pass"):
        pass_ = registry.find_pass(entry.get("pass", str))
    for key in entry.data.keys() & option_fields(pass_).keys() - {"pass", *_STEP_KEYS["pass"]}:
        with entry.at(key):
            remedy = f"write options = {{ {key} = ... }}"
            raise InputError("CONF003", f"{key!r} is an option of {pass_.name}", remedy)
    entry.allow(("pass", *_STEP_KEYS["pass"]))
    given = entry.table("options")
    with entry.at("options" if given.data else "pass"):
        options = _options(pass_, given)
    unverified = entry.get("unverified", Literal["test", "provenance"])
    return Step(pass_, options, entry.get("on_failure", OnFailure), unverified)


def option_fields(pass_: Pass) -> dict[str, attrs.Attribute[Any]]:
    fields = attrs.fields(pass_.options) if pass_.options is not None else ()
    return {field.alias: field for field in fields if field.init}


def option_types(pass_: Pass) -> dict[str, Any]:
    hints = get_type_hints(pass_.options) if pass_.options is not None else {}
    return {key: hints.get(f.name, f.type or Any) for key, f in option_fields(pass_).items()}


def _options(pass_: Pass, given: Table | None) -> Any:
    fields, values = option_fields(pass_), {}
    if given is not None and given.data:
        types = option_types(pass_)
        for key in given.data:
            if key not in fields:
                remedy = choices(key, fields) if fields else "it has none"
                with given.at(key):
                    raise InputError("CONF003", f"{pass_.name} has no option {key!r}", remedy)
            values[key] = given.get(key, types[key])
    for key, field in fields.items():
        if field.default is attrs.NOTHING and key not in values:
            remedy = f"in a pipeline file, write options = {{ {key} = ... }}"
            raise InputError("CONF003", f"{pass_.name} needs the option {key!r}", remedy)
    try:
        return None if pass_.options is None else pass_.options(**values)
    except (TypeError, ValueError) as error:
        reason = error.args[0] if error.args else type(error).__name__
        raise InputError("CONF005", f"bad option for {pass_.name}: {reason}") from None


def pipeline_of(
    passes: Iterable[str | Pass | tuple[str | Pass, Any]], registry: Registry
) -> Pipeline:
    """From a list of passes, presets and rule files. A pair is a pass and its options."""
    return Pipeline(Group(tuple(_listed_step(item, registry) for item in passes)), {})


def _listed_step(item: str | Pass | tuple[str | Pass, Any], registry: Registry) -> Step | Group:
    if isinstance(item, Pass):
        return Step(item, _options(item, None))
    if isinstance(item, tuple):
        named, options = item
        pass_ = registry.find_pass(named) if isinstance(named, str) else named
        if isinstance(options, dict):
            options = _options(pass_, Table(options, Path("options"), ""))
        return Step(pass_, options)
    if item.lower().endswith(".py"):
        remedy = f"load it with --plugin {item}, and name its pass"
        raise InputError("CONF004", f"{item} is a plugin, not a pass", remedy)
    if is_file_name(item):
        return _rule_step(item)
    found = registry.find_step(item)
    if isinstance(found, Pass):
        return _listed_step(found, registry)
    return read_pipeline(Path(found), registry).body
