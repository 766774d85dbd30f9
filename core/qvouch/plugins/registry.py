"""Finding plugins, and what they provide.

The built-in plugin and those given by the caller come first. Installed plugins are imported only
when a name is not found among those, so they can neither slow down nor change other runs.
"""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache, partial
from importlib import import_module
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

import pluggy

from qvouch.errors import InputError, QvouchError
from qvouch.formats.files import read_text
from qvouch.plugins.hooks import PROJECT, Hooks, Observer, hookimpl
from qvouch.plugins.passes import Pass

if TYPE_CHECKING:
    from qvouch.formats.registry import Format

BUILT_IN = "qvouch_passes"
_HOOKS = {
    "pass": "qvouch_passes",
    "preset": "qvouch_presets",
    "format": "qvouch_formats",
    "observer": "qvouch_observers",
}

_CONFUSED = {
    "pass": ("preset", 'in a pipeline file, write preset = "{}"'),
    "preset": ("pass", 'use --passes {0}, or in a pipeline file, pass = "{0}"'),
}


class Provided(NamedTuple):
    name: str
    value: Any
    plugin: str


class Registry:
    """`plugins` are paths of Python files, modules or objects with hooks, or bare passes.

    A fault in one of those raises InputError. A fault in an installed plugin is a warning, and is
    kept in `failures`.
    """

    def __init__(self, plugins: Iterable[object] = ()) -> None:
        self.failures: dict[str, QvouchError] = {}
        self._manager = pluggy.PluginManager(PROJECT)
        self._manager.add_hookspecs(Hooks)
        self._given: list[str] = []
        self._register("built-in", partial(import_module, BUILT_IN), self._given)
        for number, plugin in enumerate(plugin_list(plugins), 1):
            is_path = isinstance(plugin, str | PathLike)
            name = str(plugin) if is_path else getattr(plugin, "__name__", f"plugin {number}")
            name += f" ({number})" * (name in self._given)
            self._register(name, partial(_as_plugin, plugin), self._given)

    def find(self, kind: str, name: str, *, installed: bool = True) -> Any:
        """The pass, preset, format or observer of that name, or None."""
        for plugins in self._tiers() if installed else [self._given]:
            found = [p for p in self._provided(kind, plugins, frozenset([name])) if p.name == name]
            if found:
                return _only(found, f"the {kind} {name!r}")
        return None

    def has_preset(self, name: str) -> bool:
        """Whether the built-in plugin or a given one has it. No installed plugin is imported."""
        return self.find("preset", name, installed=False) is not None

    def find_step(self, name: str) -> Pass | PathLike[str] | str:
        """A pass, or else a preset's file. An installed pass does not hide a built-in preset."""
        for installed in (False, True):
            for kind in ("pass", "preset"):
                found: Pass | PathLike[str] | None = self.find(kind, name, installed=installed)
                if found is not None:
                    return found
        return self.find_pass(name)

    def format_for(self, suffix: str) -> Format | None:
        for plugins in self._tiers():
            found = [
                p for p in self._provided("format", plugins, None) if suffix in p.value.suffixes
            ]
            if found:
                format: Format = _only(found, f"the format of {suffix} files")
                return format
        return None

    def given(self, kind: str) -> list[Provided]:
        """Everything of a kind from the caller's own plugins."""
        return list(self._provided(kind, self._given[1:], None))

    def all(self, kind: str) -> list[Provided]:
        """Everything of a kind, from every plugin, namesakes included."""
        return [found for tier in self._tiers() for found in self._provided(kind, tier, None)]

    def find_pass(self, name: str) -> Pass:
        found: Pass = self.require("pass", name)
        return found

    def find_observer(self, name: str) -> Observer:
        found: Observer = self.require("observer", name)
        return found

    def require(self, kind: str, name: str) -> Any:
        found = self.find(kind, name)
        if found is not None:
            return found
        from qvouch.formats.suggest import suggestion

        other, advice = _CONFUSED.get(kind, (kind, ""))
        if self.find(other, name) is not None:
            raise InputError("CONF004", f"{name!r} is a {other}, not a {kind}", advice.format(name))
        remedy = suggestion(name, [provided.name for provided in self.all(kind)])
        if not remedy and self.failures:
            remedy = f"it may be in a plugin that failed to load: {', '.join(self.failures)}"
        remedy = remedy or "`qvouch passes` lists what there is; --plugin FILE loads more"
        raise InputError("CONF004", f"there is no {kind} {name!r}", remedy)

    def _tiers(self) -> Iterator[list[str]]:
        yield self._given
        yield self._installed

    @cached_property
    def _installed(self) -> list[str]:
        from importlib.metadata import entry_points

        names: list[str] = []
        for point in sorted(entry_points(group=PROJECT), key=lambda p: (p.name, p.value)):
            if point.value != BUILT_IN:
                name = f"{point.name} ({point.value})"
                try:
                    self._register(name, point.load, names)
                except QvouchError as error:
                    self._set_aside(name, error)
        return names

    def _register(self, name: str, load: Callable[[], object], tier: list[str]) -> None:
        try:
            plugin = load()
            if self._manager.is_registered(plugin):
                return
            # Alone, so that a mistyped hook is blamed on its own plugin and leaves no trace.
            trial = pluggy.PluginManager(PROJECT)
            trial.add_hookspecs(Hooks)
            trial.register(plugin, name)
            trial.check_pending()
            if not trial.get_hookcallers(plugin):
                remedy = "add `@qvouch.hookimpl def qvouch_passes(): return [...]`"
                raise InputError("PLUG001", "it implements no hook", remedy)
            self._manager.register(plugin, name)
        except (Exception, SystemExit) as error:
            raise _failure(name, error) from error
        tier.append(name)

    def _provided(
        self, kind: str, plugins: list[str], names: frozenset[str] | None
    ) -> Iterator[Provided]:
        for plugin in plugins:
            if plugin in self.failures:
                continue
            others = [other for name, other in self._manager.list_name_plugin() if name != plugin]
            hook = self._manager.subset_hook_caller(_HOOKS[kind], others)
            try:
                found = [pair for result in hook(names=names) for pair in _named(kind, result)]
            except (Exception, SystemExit) as error:
                if plugin in self._given:
                    raise _failure(plugin, error) from error
                self._set_aside(plugin, _failure(plugin, error))
            else:
                yield from (Provided(name, value, plugin) for name, value in found)

    def _set_aside(self, name: str, error: QvouchError) -> None:
        self.failures[name] = error
        warnings.warn(error.cause, stacklevel=1)


def _only(found: list[Provided], what: str) -> Any:
    """Plugins have no rank within a tier, so the order in which they load decides nothing."""
    if len({id(provided.value) for provided in found}) > 1:
        owners = " and ".join(provided.plugin for provided in found)
        raise InputError(
            "PLUG002", f"{what} is defined more than once, by {owners}", "rename one of them"
        )
    return found[0].value


def plugin_list(plugins: Iterable[object]) -> list[object]:
    """One path is one plugin, though a string can be iterated."""
    return [plugins] if isinstance(plugins, str | PathLike) else list(plugins)


def _named(kind: str, result: Any) -> Iterator[tuple[str, Any]]:
    if kind in ("preset", "observer"):
        if not isinstance(result, Mapping):
            raise TypeError(f"{_HOOKS[kind]} must return a dict, not {type(result).__name__}")
        yield from result.items()
        return
    from qvouch.formats.registry import Format

    for value in result:
        if not isinstance(value, Pass if kind == "pass" else Format):
            makers = "qvouch.rewrite, program_pass or rule_pass" if kind == "pass" else "Format"
            raise TypeError(f"{_HOOKS[kind]} gave a {type(value).__name__}; make it with {makers}")
        yield value.name, value


def _as_plugin(plugin: object) -> object:
    if isinstance(plugin, Pass):
        holder = ModuleType(plugin.name)
        vars(holder)["qvouch_passes"] = hookimpl(lambda: [plugin])
        return holder
    if isinstance(plugin, str | PathLike):
        return _run_file(Path(plugin).absolute(), read_text(plugin))
    return plugin


@lru_cache(maxsize=64)
def _run_file(path: Path, text: str) -> ModuleType:
    # The prefix keeps a plugin called json.py from replacing the real module.
    name = f"_qvouch_plugin_{path.stem}".replace(".", "_")
    while name in sys.modules:
        name += "_"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    exec(compile(text, path, "exec", dont_inherit=True), vars(module))
    return module


def _failure(plugin: str, error: BaseException) -> QvouchError:
    """Names the plugin, and the innermost line of its own code."""
    import traceback

    if isinstance(error, QvouchError):
        cause = f"the plugin {plugin} failed to load: {error.cause}"
        failure = type(error)(error.code, cause, error.remedy, detail=error.detail)
    else:
        cause = f"the plugin {plugin} failed to load: {type(error).__name__}: {error}"
        failure = InputError("PLUG001", cause, "repair the plugin, or leave it out")
    if isinstance(error, SyntaxError):
        return failure.at(error.filename, error.lineno, error.offset)
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if package not in {"qvouch", "pluggy", "attr", *sys.stdlib_module_names}:
            return failure.at(frame.f_code.co_filename, line)
    return failure
