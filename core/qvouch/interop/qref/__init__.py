"""QREF, the Quantum Resource Estimation Format.

An export keeps structure and counts, not meaning. An import is a design: its formulas can be
totalled, and it runs only once `bind` has given each of its leaves an implementation.
"""

from qvouch.interop.qref.binding import bind
from qvouch.interop.qref.totals import Estimate, estimate

__all__ = ["Estimate", "bind", "estimate"]
