"""Optimizes quantum programs and proves that it did not break them.

`__all__` is the public API. Names load on first use, so that a command imports only what it runs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from qvouch._version import VERSION

__version__ = VERSION

if TYPE_CHECKING:
    from qvouch import gates as gates
    from qvouch import ops as ops
    from qvouch.errors import Different as Different
    from qvouch.errors import InputError as InputError
    from qvouch.errors import QvouchError as QvouchError
    from qvouch.errors import Rejected as Rejected
    from qvouch.errors import Undecided as Undecided
    from qvouch.formats.audit import Audit as Audit
    from qvouch.formats.audit import audit as audit
    from qvouch.formats.registry import Format as Format
    from qvouch.formats.registry import dump as dump
    from qvouch.formats.registry import dumps as dumps
    from qvouch.formats.registry import load as load
    from qvouch.formats.registry import loads as loads
    from qvouch.ir.angle import Angle as Angle
    from qvouch.ir.circuit import Circuit as Circuit
    from qvouch.ir.circuit import CircuitBuilder as CircuitBuilder
    from qvouch.ir.ops import Instruction as Instruction
    from qvouch.ir.program import Program as Program
    from qvouch.ir.program import Root as Root
    from qvouch.ir.resources import resources as resources
    from qvouch.ir.routine import Port as Port
    from qvouch.ir.routine import Routine as Routine
    from qvouch.ir.span import Reason as Reason
    from qvouch.ir.target import Target as Target
    from qvouch.pipeline.api import Result as Result
    from qvouch.pipeline.api import optimize as optimize
    from qvouch.pipeline.certify import certify as certify
    from qvouch.plugins.editor import Editor as Editor
    from qvouch.plugins.hooks import hookimpl as hookimpl
    from qvouch.plugins.nodes import Node as Node
    from qvouch.plugins.nodes import Window as Window
    from qvouch.plugins.passes import Pass as Pass
    from qvouch.plugins.passes import program_pass as program_pass
    from qvouch.plugins.passes import rewrite as rewrite
    from qvouch.plugins.program_editor import ProgramEditor as ProgramEditor
    from qvouch.plugins.rules import Rule as Rule
    from qvouch.plugins.rules import rule_pass as rule_pass

_NAMES = {
    "errors": "Different InputError QvouchError Rejected Undecided",
    "formats.audit": "Audit audit",
    "formats.registry": "Format dump dumps load loads",
    "ir.angle": "Angle",
    "ir.circuit": "Circuit CircuitBuilder",
    "ir.ops": "Instruction",
    "ir.program": "Program Root",
    "ir.resources": "resources",
    "ir.routine": "Port Routine",
    "ir.span": "Reason",
    "ir.target": "Target",
    "pipeline.api": "Result optimize",
    "pipeline.certify": "certify",
    "plugins.editor": "Editor",
    "plugins.hooks": "hookimpl",
    "plugins.nodes": "Node Window",
    "plugins.passes": "Pass program_pass rewrite",
    "plugins.program_editor": "ProgramEditor",
    "plugins.rules": "Rule rule_pass",
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = sorted([*_HOMES, "gates", "ops"])

    def __getattr__(name: str) -> Any:
        if name in _HOMES:
            globals()[name] = getattr(import_module(f"qvouch.{_HOMES[name]}"), name)
        elif name in __all__:
            import_module(f"qvouch.{name}")
        else:
            raise AttributeError(f"module 'qvouch' has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
