"""Facts about the routines of a program."""

from collections.abc import Mapping

from qvouch import Routine, ops


def is_anonymous(name: str) -> bool:
    return name.startswith("#")


def flat_sizes(routines: Mapping[str, Routine], *, loops: bool) -> dict[str, int]:
    """The nodes of each routine with all calls inlined, and with `loops` all repeats unrolled."""
    sizes: dict[str, int] = {}
    for name, routine in routines.items():
        sizes[name] = 0
        for op, count in {} if routine.body is None else routine.body.counts.items():
            unrolls = isinstance(op, ops.Repeat) and (loops or op.rounds)
            times = op.count if isinstance(op, ops.Repeat) and unrolls else 1
            sizes[name] += count * (1 + times * sum(sizes[part.routine] for part in op.parts))
    return sizes
