"""Where a node came from. Spans travel beside the graph and never enter an identity."""

from enum import IntEnum
from typing import NamedTuple

MAX_FILES = 1 << 12
# A packed span has its place in the bits below these, and its reason in those above.
REASON_SHIFT = 56
PLACE_MASK = (1 << REASON_SHIFT) - 1


class Reason(IntEnum):
    """Why a node exists that the source did not spell out."""

    NONE = 0
    INVERSE = 1
    ADJOINT = 2
    ORACLE_EMBEDDING = 3
    CONTROLLED_SYNTHESIS = 4
    ANCILLA_INITIALIZATION = 5
    CLEANUP = 6
    BOUNDS_CHECK = 7
    TARGET_DECOMPOSITION = 8
    ROUTING_INSERTION = 9
    REWRITE = 10
    IMPORT = 11

    def span(self, place: int = 0) -> int:
        """The span of a node made for this reason, at the place of another span if one is given."""
        return place & PLACE_MASK | self << REASON_SHIFT


class Span(NamedTuple):
    """A line (from 1; 0 if there is none) of `Program.sources[file]`, a reason, or both."""

    line: int = 0
    column: int = 0
    file: int = 0
    reason: Reason = Reason.NONE

    def pack(self) -> int:
        """The form kept in arrays. With no column, file or reason it is the line itself."""
        place = self.line | min(self.column, 0xFFF) << 32 | self.file << 44
        return place | self.reason << REASON_SHIFT

    @staticmethod
    def unpack(span: int) -> "Span":
        reason = Reason(span >> REASON_SHIFT)
        return Span(span & 0xFFFFFFFF, span >> 32 & 0xFFF, span >> 44 & 0xFFF, reason)


class SourceFile(NamedTuple):
    """A file's name, without its folder, and its text."""

    name: str
    text: str = ""
