"""Diagnostics. Each has a stable code, a cause and a remedy, and a place where one is known."""

from typing import Any, ClassVar, Self


class QvouchError(Exception):
    """The base of every error that qvouch raises on purpose."""

    exit_code: ClassVar[int] = 2

    def __init__(
        self,
        code: str,
        cause: str,
        remedy: str = "",
        *,
        file: str | None = None,
        line: int | None = None,
        column: int | None = None,
        detail: str = "",
    ) -> None:
        super().__init__(code, cause)
        self.code = code
        self.cause = cause
        self.remedy = remedy
        self.file = file
        self.line = line
        self.column = column
        self.detail = detail

    def at(self, file: str | None, line: int | None = None, column: int | None = None) -> Self:
        """Gives the error a place, keeping whatever it already knows."""
        if self.file is None:
            self.file = file
        if self.line is None and self.file == file:
            self.line, self.column = line, column
        return self

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line, self.column) if part)
        lines = [f"{place}{': ' if place else ''}error {self.code}: {self.cause}"]
        if self.detail:
            lines.append(self.detail)
        if self.remedy:
            lines.append(f"  help: {self.remedy}")
        # A message may quote a stranger's file, which must not get to drive the terminal.
        return "".join(
            c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in "\n".join(lines)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.code, self.cause), self.__dict__


class InputError(QvouchError):
    """Bad input or usage, or input past a limit."""


class Rejected(QvouchError):
    """An edit, a receipt or a claim of equivalence was refused."""

    exit_code = 1


class Different(Rejected):
    """Two programs differ. `witness` is JSON data: an input, and what each makes of it."""

    witness: dict[str, Any]


class Undecided(QvouchError):
    """Neither proved nor shown to be different."""

    exit_code = 3
