"""Limits on data that another library has parsed: TOML, JSON or YAML."""

from typing import Any

from qvouch import limits


def check_tree(data: Any, items: limits.Limit) -> None:
    """With YAML's aliases, a short file can stand for a huge tree or an endless one."""
    level, count, depth = [data], 0, 0
    while level:
        depth += 1
        # One level of the user's is a list and a table in it.
        limits.NESTING.check(depth // 2)
        limits.NUMBER_BITS.check(max((v.bit_length() for v in level if type(v) is int), default=0))
        inner = [v.values() if type(v) is dict else v for v in level if type(v) in (dict, list)]
        count += sum(map(len, inner))
        items.check(count)
        level = [value for values in inner for value in values]
