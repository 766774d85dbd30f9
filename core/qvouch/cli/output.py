"""What commands print. Results go to stdout; warnings, errors and progress go to stderr."""

import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import Any, TextIO

from qvouch.errors import InputError, QvouchError
from qvouch.formats.files import PathLike, check_writable, descriptor_of
from qvouch.pipeline.failures import failure_data
from qvouch.report.text import printable

# With --json this is the real stdout. Whatever else is printed, by a plugin say, goes to stderr.
_json_stream: TextIO | None = None
# Whether the command writes one of its files to stdout, so that its summary must go elsewhere.
_stdout_is_taken = False


class Exit(Exception):
    """Ends a command, which has printed its own result, with an exit code."""

    def __init__(self, code: int = 0) -> None:
        self.code = code


@contextmanager
def session(*, as_json: bool) -> Iterator[None]:
    global _json_stream, _stdout_is_taken
    with ExitStack() as stack:
        _json_stream, _stdout_is_taken = sys.stdout if as_json else None, False
        if as_json:
            stack.enter_context(redirect_stdout(sys.stderr))
        try:
            yield
        finally:
            _json_stream = None


def will_write(*paths: PathLike | None) -> None:
    """Announces a command's files before its work, and refuses any that it could not write."""
    global _stdout_is_taken
    for path in filter(None, paths):
        check_writable(path)
        _stdout_is_taken |= descriptor_of(path) == 1
    if _stdout_is_taken and _json_stream is not None:
        raise InputError("CLI001", "a file and --json cannot share stdout", "name a plain file")


def write(text: str, stream: TextIO | None = None) -> None:
    stream = stream or (sys.stderr if _stdout_is_taken else sys.stdout)
    encoding = stream.encoding or "utf-8"
    print(printable(text).encode(encoding, "backslashreplace").decode(encoding), file=stream)
    stream.flush()


def emit(data: Mapping[str, Any], text: str, as_json: bool) -> None:
    """Prints a command's result: one JSON object, or text."""
    if as_json:
        write(json.dumps(data, indent=2), _json_stream)
    elif text:
        write(text)


def complain(text: str) -> None:
    write(text, sys.stderr)


def warn(text: str) -> None:
    complain(f"warning: {text}")


def show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    """Stands in for `warnings.showwarning`, leaving out the Python source line."""
    complain(str(message) if "warning" in str(message) else f"warning: {message}")


def fail(error: QvouchError) -> None:
    complain(str(error))
    if _json_stream is not None:
        emit(failure_data(error), "", as_json=True)
