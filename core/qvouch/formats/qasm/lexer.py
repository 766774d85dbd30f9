"""Tokens, read one at a time from UTF-8 bytes whose lines end in LF."""

import re
import sys

from qvouch.errors import InputError
from qvouch.formats.qasm.problems import malformed
from qvouch.ir.span import Span

_DIGITS = rb"[0-9]++(?:_[0-9]++)*+"
_TOKEN = re.compile(
    rb"(?:\s++|//[^\n]*+|/\*(?s:.*?)\*/)*+"
    rb"(?:(?P<name>[A-Za-z_\x80-\xff][\w\x80-\xff]*+|\$[0-9]++)"
    rb"|(?P<number>0[xX][0-9a-fA-F_]++|0o[0-7_]++|0[bB][01_]++"
    rb"|(?:%b(?:\.(?:%b)?)?|\.%b)(?:[eE][-+]?%b)?)"
    rb"|(?P<string>\"[^\"\n]*+\"|'[^'\n]*+')"
    rb"|(?P<end>\Z)"
    rb"|(?P<mark>->|\+\+|/\*|&&|\|\||(?:\*\*|<<|>>|[-+*/%%^&|<>=!])=?|.))" % ((_DIGITS,) * 4)
)


def found_in_code(pattern: str, text: str) -> set[str]:
    """What the pattern's one group matches, outside comments and strings."""
    skipped = r"""//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)|"[^"\n]*+"|'[^'\n]*+'"""
    return set(re.findall(f"{skipped}|{pattern}", text)) - {""}


class Lexer:
    """Holds the current token: its `kind`, its `text`, and where it starts. It counts them."""

    def __init__(self, data: bytes, name: str, file: int = 0) -> None:
        self.data = data
        self.name = name
        self.first_span = Span(file=file).pack()
        self.kind = self.text = ""
        self.start = self.previous_end = self.count = 0
        self.seek(0, 1)

    def seek(self, position: int, line: int) -> None:
        self._end, self.line = position, line
        self.advance()

    def advance(self) -> str:
        """Moves on, and returns the text of the token passed."""
        passed, self.previous_end = self.text, self._end
        match = _TOKEN.match(self.data, self._end)
        assert match is not None and match.lastgroup is not None
        self.kind = match.lastgroup
        self.start, self._end = match.span(self.kind)
        if self.start != self.previous_end:
            self.line += self.data.count(b"\n", self.previous_end, self.start)
        self.count += 1
        # Interned, so that looking a long name up again takes no longer than a short one.
        self.text = text = sys.intern(match[self.kind].decode())
        if text == "/*":
            raise self.located(malformed("this comment never ends", "close it with */"))
        if not text.isascii() and self.kind == "name" and not text.isidentifier():
            odd = next((c for c in text if not f"_{c}".isidentifier()), text[0])
            cause = f"unexpected character {odd!r} (U+{ord(odd):04X})"
            raise self.located(malformed(cause, "remove it, or type its plain equivalent"))
        return passed

    @property
    def span(self) -> int:
        return self.first_span + self.line

    def located(self, error: InputError, position: int | None = None) -> InputError:
        position = self.start if position is None else position
        line_start = self.data.rfind(b"\n", 0, position) + 1
        column = len(self.data[line_start:position].decode(errors="replace")) + 1
        return error.at(self.name, self.data.count(b"\n", 0, position) + 1, column)

    def unexpected(self, wanted: str) -> InputError:
        found = "the end of the text" if self.kind == "end" else repr(self.text[:40])
        # What is missing belongs after the last token, which may be some lines back.
        position = self.previous_end if wanted == "';'" or self.kind == "end" else None
        return self.located(malformed(f"expected {wanted}, but found {found}"), position)

    def accept(self, text: str) -> bool:
        if self.text != text:
            return False
        self.advance()
        return True

    def expect(self, text: str) -> None:
        if self.text != text:
            raise self.unexpected(f"'{text}'")
        self.advance()

    def take(self, kind: str) -> str:
        if self.kind != kind:
            raise self.unexpected(f"a {kind}")
        return self.advance()
