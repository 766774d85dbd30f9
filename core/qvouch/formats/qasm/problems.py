"""The reader's and the writer's diagnostics."""

from collections.abc import Iterable

from qvouch.errors import InputError


class QasmWarning(UserWarning):
    """The text is valid, but may not mean what its author expects."""


def malformed(cause: str, remedy: str = "correct the syntax") -> InputError:
    return InputError("QASM001", cause, remedy)


def bad_name(cause: str, remedy: str) -> InputError:
    return InputError("QASM002", cause, remedy)


def undeclared(what: str, name: str, known: Iterable[str]) -> InputError:
    from difflib import get_close_matches

    close = get_close_matches(name[:80], [k for k in known if len(k) < 80][:2000], 1)
    remedy = f"did you mean '{close[0]}'?" if close else "declare it before its first use"
    return bad_name(f"{what} '{name:.80}' is not declared", remedy)


def mismatch(cause: str, remedy: str = "correct the statement") -> InputError:
    return InputError("QASM003", cause, remedy)


def unsupported(what: str, remedy: str = "rewrite the program without it") -> InputError:
    return InputError("QASM004", f"{what} is not supported", remedy)


def needs_constant(symbols: Iterable[str]) -> InputError:
    what = f"using the parameter '{min(symbols)}' where a constant is needed"
    return unsupported(what, "give it a fixed value")


def inexpressible(what: str, version: int) -> InputError:
    other = "version 3 (--format qasm3) or a .qvg file" if version == 2 else "a .qvg file"
    remedy = f"what the pass fit-qasm{version} does not lower can be written as {other}"
    return InputError("QASM007", f"OpenQASM {version} cannot express {what}", remedy)
