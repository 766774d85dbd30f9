"""Other compilers' passes as steps of a pipeline. What is proved is kept, and nothing else."""

from collections.abc import Callable
from typing import Any

from attrs import field, frozen, validators

import qvouch

__all__ = ["pytket_step", "pyzx_step", "qiskit_step"]


@frozen
class WindowOptions:
    max_gates: int = field(
        default=20_000, validator=validators.ge(1), metadata={"help": "the most gates in a window"}
    )
    max_qubits: int = field(
        default=3,
        validator=[validators.ge(1), validators.le(64)],
        metadata={"help": "where a wide window is not proved, the width of those tried next"},
    )


@frozen
class NamedOptions(WindowOptions):
    run: str = field(default="", metadata={"help": "the name of the other tool's pass or routine"})
    arguments: dict[str, Any] = field(factory=dict, metadata={"help": "its keyword arguments"})


def _named(tool: str, description: str) -> qvouch.Pass:
    def function(editor: qvouch.ProgramEditor, options: NamedOptions) -> None:
        from qvouch_passes.foreign import tools, windows

        step = tools.TOOLS[tool].named(options.run, options.arguments, editor)
        windows.apply_everywhere(editor, step, options.max_gates, options.max_qubits)

    return qvouch.Pass(tool, function, description, options=NamedOptions, scope="program")


def _given(tool: str, foreign: Any, name: str | None) -> qvouch.Pass:
    label = name or getattr(foreign, "__name__", type(foreign).__name__)

    def function(editor: qvouch.ProgramEditor, options: WindowOptions) -> None:
        from qvouch_passes.foreign import tools, windows

        step = tools.TOOLS[tool].step(label, foreign)
        windows.apply_everywhere(editor, step, options.max_gates, options.max_qubits)

    description = f"Runs {label}, from {tool}, and keeps what is proved."
    return qvouch.Pass(
        f"{tool}:{label}", function, description, options=WindowOptions, scope="program"
    )


def qiskit_step(foreign: Any, *, name: str | None = None) -> qvouch.Pass:
    """A pass from a Qiskit pass, a PassManager, or a function from circuit to circuit."""
    return _given("qiskit", foreign, name)


def pytket_step(foreign: Any, *, name: str | None = None) -> qvouch.Pass:
    """A pass from anything of pytket's that can `apply` itself to a circuit."""
    return _given("pytket", foreign, name)


def pyzx_step(foreign: Callable[[Any], Any], *, name: str | None = None) -> qvouch.Pass:
    """A pass from a function that takes a PyZX circuit and returns one."""
    return _given("pyzx", foreign, name)


PASSES = [
    _named("qiskit", "Runs a pass of Qiskit's, by default its level 3, and keeps what is proved."),
    _named(
        "pytket",
        "Runs a pass of pytket's, by default FullPeepholeOptimise, and keeps what is proved.",
    ),
    _named(
        "pyzx", "Runs a routine of PyZX's, by default teleport_reduce, and keeps what is proved."
    ),
]
