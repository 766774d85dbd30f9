"""Finding the files of a batch, and running a job for each."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from qvouch.errors import InputError, QvouchError
from qvouch.formats.files import real_path
from qvouch.formats.registry import is_file_name, split_entry
from qvouch.pipeline.failures import failure_data
from qvouch.pipeline.progress import Progress
from qvouch.pipeline.workers import run_tasks

Job = TypeVar("Job")


class Member(NamedTuple):
    """A file, and its name in the batch: its path below the folder given, or else its own name."""

    path: Path
    name: Path

    @property
    def size(self) -> int:
        return self.path.stat().st_size if self.path.is_file() else 0


def members(
    paths: Iterable[Path], suffixes: Collection[str], leaving_out: Path | None = None
) -> list[Member]:
    """Files as they are given, and those with one of the suffixes below each folder."""
    found = []
    for path in paths:
        if not path.is_dir():
            file, entry = split_entry(path)
            found.append(Member(path, Path(f"{file.stem}.{entry}.py" if entry else file.name)))
            continue
        below = [
            Member(file, file.relative_to(path))
            for file in sorted(path.rglob("*"))
            if file.suffix.lower() in suffixes
            and not file.is_dir()
            and not any(part.startswith(".") for part in file.relative_to(path).parts)
            and not (leaving_out and real_path(file).is_relative_to(real_path(leaving_out)))
        ]
        if not below:
            cause = f"the folder holds no {' or '.join(sorted(suffixes))} file"
            raise InputError("BTCH004", cause, "check the path", file=str(path))
        found += below
    return list(dict.fromkeys(found))


def absolute(path: Path | None) -> Path | None:
    """Paths in a job are absolute, since a cluster's workers have their own working folders."""
    return path and path.absolute()


def anchored(name: str | None) -> str | None:
    """Likewise for what names either a file or something built in."""
    return str(Path(name).absolute()) if name and is_file_name(name) else name


def run_batch(
    work: Callable[[Job], dict[str, Any]],
    batch: Sequence[tuple[Member, Job]],
    jobs: int | None,
    scheduler: str | None,
) -> list[dict[str, Any]]:
    """The JSON data of each job or of its failure, in the order given, with its `exit_code`."""
    # The largest go first, so that no worker is left alone with one at the end.
    order = sorted(range(len(batch)), key=lambda number: -batch[number][0].size)
    rows: list[dict[str, Any]] = [{} for _ in batch]
    with Progress(len(batch)) as bar:
        tasks = [batch[number][1] for number in order]
        for position, value in run_tasks(work, tasks, jobs=jobs, scheduler=scheduler):
            member = batch[order[position]][0]
            if isinstance(value, QvouchError):
                value = {**failure_data(value), "exit_code": value.exit_code}
            rows[order[position]] = {"input": str(member.path), "exit_code": 0, **value}
            bar.describe(str(member.name))
            bar.advance()
    return rows


def batch_exit_code(rows: Iterable[dict[str, Any]]) -> int:
    """A rejection outweighs bad input, which outweighs an undecided file."""
    return min((row["exit_code"] for row in rows if row["exit_code"]), default=0)
