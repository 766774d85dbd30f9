"""Reading files within limits, and writing them whole or not at all."""

import errno
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

from qvouch import limits
from qvouch.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]

_STANDARD_STREAMS = {"/dev/stdout": 1, "/dev/stderr": 2}


def read_bytes(path: PathLike) -> bytes:
    try:
        limits.FILE_BYTES.check(Path(path).stat().st_size)
        with Path(path).open("rb") as file:
            # A pipe or a device states no size.
            data = file.read(limits.FILE_BYTES.value + 1)
        limits.FILE_BYTES.check(len(data))
    except (OSError, ValueError) as error:
        cause = f"cannot read the file: {getattr(error, 'strerror', error)}"
        raise InputError("FILE001", cause, "check the path", file=str(path)) from None
    except InputError as error:
        raise error.at(str(path)) from None
    return data


def read_text(path: PathLike) -> str:
    """UTF-8 text, without its byte-order mark. Line ends are left as they are."""
    data = read_bytes(path)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        cause, remedy = "the file is not UTF-8 text", "save it with the encoding UTF-8"
        raise InputError("FILE002", cause, remedy, file=str(path), line=line) from None


def name_of(path: PathLike) -> str:
    """A file's name as valid text, fit for a bundle, whatever bytes the system spells it with."""
    return os.fsencode(Path(path).name).decode(errors="replace")


def real_path(path: PathLike) -> Path:
    """With links followed. Unlike `Path.resolve`, it leaves a loop for the opener to report."""
    return Path(os.path.realpath(path))


def is_same_file(first: PathLike, second: PathLike) -> bool:
    """Whether two names lead to one place, be there a file yet or not."""
    try:
        return Path(first).samefile(second)
    except OSError:
        return real_path(first) == real_path(second)


def descriptor_of(path: PathLike) -> int | None:
    """The open file that a name such as /dev/stdout or /dev/fd/3 stands for."""
    name = str(Path(path))
    found = re.fullmatch(r"/(?:dev|proc/self)/fd/([0-9]{1,9})", name)
    return int(found[1]) if found else _STANDARD_STREAMS.get(name)


def is_stream(path: PathLike) -> bool:
    """Whether it is written into, and not replaced: a device, a pipe, or an open descriptor."""
    place = Path(path)
    is_special = place.exists() and not place.is_file() and not place.is_dir()
    return is_special or descriptor_of(path) is not None


def check_writable(path: PathLike) -> None:
    """Finds now what would otherwise fail only once the work is done."""
    with _writing(path):
        if is_stream(path):
            return
        place = real_path(path)
        if place.is_symlink():
            raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
        if place.is_dir():
            cause, remedy = "this is a folder", "name a file"
        elif not place.parent.is_dir():
            folder = place.parent if Path(path).is_symlink() else Path(path).parent
            cause, remedy = f"there is no folder {folder}", "create it first"
        elif not os.access(place.parent, os.W_OK | os.X_OK):
            cause, remedy = "its folder is read-only", "choose another folder"
        elif place.exists() and not os.access(place, os.W_OK):
            cause, remedy = "the file is read-only", "choose another name, or make it writable"
        else:
            return
    raise InputError("FILE003", f"cannot write here: {cause}", remedy, file=str(path))


def write_files(contents: Mapping[PathLike, bytes]) -> None:
    """Writes every file beside its place, and only then moves them into place, in order.

    A failure or Ctrl-C leaves every old file as it was, unless all the new ones are in place.
    A kill leaves each file whole, and none newer than one before it.
    """
    for path in contents:
        check_writable(path)
    staged = {path: _Staged(path) for path in contents if not is_stream(path)}
    try:
        for path, file in staged.items():
            with _writing(path):
                file.write(contents[path])
        for path in (path for path in contents if path not in staged):
            descriptor = descriptor_of(path)
            # Opening /dev/stdout anew would empty a file that the shell is appending to.
            name = path if descriptor is None else descriptor
            with _writing(path), open(name, "wb", closefd=descriptor is None) as stream:
                stream.write(contents[path])
        _move(staged)
    finally:
        for file in staged.values():
            file.clean()


class _Staged:
    """A file's new content, and a link to its old content, under hidden names beside it."""

    def __init__(self, path: PathLike) -> None:
        self.place = real_path(path)
        self.new = self.place.with_name(f".qvouch-{os.urandom(8).hex()}.tmp")
        self._old = self.new.with_suffix(".old")
        self._replaces = self.place.exists()

    def write(self, data: bytes) -> None:
        with self.new.open("xb") as file:
            if self._replaces:
                status = self.place.stat()
                # Not every user or file system can do these, and the content matters more.
                with suppress(OSError):
                    os.fchmod(file.fileno(), status.st_mode & 0o777)
                with suppress(OSError):
                    os.fchown(file.fileno(), -1 if os.geteuid() else status.st_uid, status.st_gid)
                with suppress(OSError):
                    self._old.hardlink_to(self.place)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())

    def undo(self) -> None:
        with suppress(OSError):
            if self._replaces:
                self._old.replace(self.place)
            else:
                self.place.unlink()

    def clean(self) -> None:
        for leftover in (self.new, self._old):
            with suppress(OSError):
                leftover.unlink()


def _move(staged: Mapping[PathLike, _Staged]) -> None:
    try:
        for path, file in staged.items():
            with _writing(path):
                file.new.replace(file.place)
    except BaseException:
        moved = [file for file in staged.values() if not file.new.exists()]
        for file in reversed(moved) if len(moved) < len(staged) else ():
            file.undo()
        raise


@contextmanager
def _writing(path: PathLike) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = f"cannot write the file: {error.strerror}"
        remedy = "check that the folder is writable and has room"
        raise InputError("FILE003", cause, remedy, file=str(path)) from None
