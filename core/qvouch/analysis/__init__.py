"""Looking into a program without flattening it: expansion, simulation, timing and attribution."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from qvouch.analysis.attribution import Share, attribute
from qvouch.analysis.expansion import GlobalPhase, Step, expand
from qvouch.analysis.timing import duration

__all__ = [
    "GlobalPhase",
    "Share",
    "Step",
    "attribute",
    "distribution",
    "duration",
    "expand",
    "linear_maps",
    "unitary",
]

if TYPE_CHECKING:
    from qvouch.analysis.simulator import distribution, linear_maps, unitary
else:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        # The simulator imports numpy.
        return getattr(import_module("qvouch.analysis.simulator"), name)
