"""The part of Python that routines may use. The rest is refused by name."""

import ast
from collections.abc import Iterable
from functools import cache
from typing import Any

from qvouch.lang.source import Function, Source

_OUTSIDE = (
    "do that outside the routine, which can read the module's variables and call its functions"
)
_NO_CHILDREN = ("ctx", "op", "ops", "id", "attr", "arg")
_COMMON = {ast.Name, ast.Constant, ast.Subscript, ast.Expr, ast.Assign, ast.BinOp}
_REFUSED: dict[str, tuple[str, str]] = {
    "Try": ("`try`", _OUTSIDE),
    "TryStar": ("`try`", _OUTSIDE),
    "Raise": ("`raise`", "use `assert` to check compile-time arguments"),
    "Import": ("`import`", "import at the top of the file"),
    "ImportFrom": ("`import`", "import at the top of the file"),
    "Global": ("`global`", "return the value instead"),
    "Nonlocal": ("`nonlocal`", "return the value instead"),
    "Delete": ("`del`", "use `discard` to end a qubit's life"),
    "Match": ("`match`", "use `if` and `elif`"),
    "ClassDef": ("`class`", _OUTSIDE),
    "TypeAlias": ("`type`", _OUTSIDE),
    "FunctionDef": ("a nested `def`", "define it beside this routine, with `@routine`"),
    "Lambda": ("`lambda`", "define a routine beside this one, and pass that"),
    "AsyncFunctionDef": ("`async def`", "remove `async`"),
    "AsyncFor": ("`async for`", "remove `async`"),
    "AsyncWith": ("`async with`", "remove `async`"),
    "Await": ("`await`", _OUTSIDE),
    "Yield": ("`yield`", "return a list"),
    "YieldFrom": ("`yield from`", "return a list"),
    "NamedExpr": ("`:=`", "assign in a statement of its own"),
    "Dict": ("a dict display", _OUTSIDE),
    "DictComp": ("a dict comprehension", _OUTSIDE),
    "Set": ("a set display", "use a tuple"),
    "SetComp": ("a set comprehension", "use a list comprehension"),
    "TemplateStr": ("a t-string", "use an f-string"),
}


def walk(*roots: ast.AST) -> list[Any]:
    """Every node but contexts and operators, in no set order. `ast.walk` is far slower."""
    nodes: list[Any] = list(roots)
    for node in nodes:
        for field in _children(node.__class__):
            child = getattr(node, field)
            if type(child) is list:
                nodes += child
            elif child is not None:
                nodes.append(child)
    return nodes


@cache
def _children(kind: type) -> tuple[str, ...]:
    if kind is ast.Constant:
        return ()
    return tuple(name for name in getattr(kind, "_fields", ()) if name not in _NO_CHILDREN)


def check_subset(function: Function, source: Source) -> None:
    """Looks at every branch, taken or not."""

    def refuse(node: ast.AST, what: str, remedy: str) -> None:
        assert isinstance(node, ast.expr | ast.stmt | ast.arg)
        raise source.error("LANG002", f"{what} is not supported in a routine", remedy, node)

    if isinstance(function, ast.AsyncFunctionDef):
        refuse(function, *_REFUSED["AsyncFunctionDef"])
    for stars, parameter in (("*", function.args.vararg), ("**", function.args.kwarg)):
        if parameter is not None:
            refuse(parameter, f"`{stars}{parameter.arg}`", "take a list, such as `list[qubit]`")
    for node in walk(*function.body):
        if type(node) in _COMMON:
            continue
        if type(node).__name__ in _REFUSED:
            refuse(node, *_REFUSED[type(node).__name__])
        elif isinstance(node, ast.For | ast.While) and node.orelse:
            refuse(node.orelse[0], "`else` after a loop", "put its statements after the loop")
        elif isinstance(node, ast.With) and contains(node, ast.Return):
            refuse(node, "`return` in a `with` block", "put it after the block")
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            refuse(node, "assignment to an attribute", "use a variable")
        elif isinstance(node, ast.Call) and any(k.arg is None for k in node.keywords):
            refuse(node, "`**` in a call", "name each argument")


def assigned_names(statements: Iterable[ast.AST]) -> set[str]:
    """The variables that these statements may rebind or change."""
    names = set()
    for node in walk(*statements):
        if isinstance(node, ast.Name | ast.Subscript) and isinstance(node.ctx, ast.Store):
            changed: ast.expr = node
        elif isinstance(node, ast.Attribute) and node.attr in ("append", "extend"):
            changed = node.value
        else:
            continue
        while isinstance(changed, ast.Subscript):
            changed = changed.value
        if isinstance(changed, ast.Name):
            names.add(changed.id)
    return names


def contains(node: ast.AST, *kinds: type[ast.AST]) -> bool:
    return any(isinstance(inner, kinds) for inner in walk(node))
