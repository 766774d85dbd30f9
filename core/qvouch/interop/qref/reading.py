"""Reads a QREF file as a design-only program."""

import json
from typing import Any

from qvouch import limits
from qvouch.errors import InputError
from qvouch.formats.trees import check_tree
from qvouch.ir.program import Program, Root
from qvouch.ir.routine import Design, Routine
from qvouch.ir.span import SourceFile

_REMEDY = "correct it to follow version v1 of the QREF schema"


def _extra(name: str) -> Any:
    try:
        return __import__(name)
    except ImportError:
        cause = "reading QREF needs the extra `qref`"
        raise InputError("QREF001", cause, "install it: pip install 'qvouch[qref]'") from None


def _parsed(text: str, name: str) -> Any:
    yaml = _extra("yaml")
    try:
        is_json = name.lower().endswith(".json") or text.lstrip().startswith("{")
        return json.loads(text) if is_json else yaml.safe_load(text)
    except json.JSONDecodeError as error:
        cause, line = f"this is not JSON: {error.msg}", error.lineno
    except yaml.MarkedYAMLError as error:
        cause, line = f"this is not YAML: {error.problem}", error.problem_mark.line + 1
    except RecursionError:
        raise limits.NESTING.exceeded() from None
    except Exception as error:  # PyYAML lets out whatever a tag's constructor raises
        cause, line = f"this cannot be read: {error}", 0
    raise InputError("QREF001", cause, _REMEDY, file=name, line=line or None)


def checked_design(data: Any) -> dict[str, Any]:
    """The top routine of a valid document, with every field filled in and the ports in order."""
    check_tree(data, limits.DESIGN_ITEMS)
    try:
        checked = _extra("qref").SchemaV1.model_validate(data).model_dump()["program"]
    except TypeError:
        raise InputError("QREF001", "this is not QREF: a key is not text", _REMEDY) from None
    except _extra("pydantic").ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the document"
        raise InputError("QREF001", f"this is not QREF: {place}: {first['msg']}", _REMEDY) from None
    _restore_order(checked, data["program"])
    return dict(checked)


def _restore_order(checked: dict[str, Any], given: dict[str, Any]) -> None:
    """The validator sorts ports by name, and binding needs them as their author listed them."""
    order = {port["name"]: place for place, port in enumerate(given.get("ports") or ())}
    checked["ports"].sort(key=lambda port: order.get(port["name"], 0))
    checked["meta"] = {}
    for field in ("ports", "children"):
        if len({item["name"] for item in checked[field]}) < len(checked[field]):
            cause = f"two {field} of {checked['name']} have one name"
            raise InputError("QREF001", cause, "rename one of them")
    for child, original in zip(checked["children"], given.get("children") or (), strict=True):
        _restore_order(child, original)


def _states_costs(routine: dict[str, Any]) -> bool:
    children = routine["children"]
    return bool(routine["resources"] or (children and all(map(_states_costs, children))))


def read_qref(text: str, name: str = "<string>") -> Program:
    """A program whose root has no body, and carries the whole design. Takes JSON or YAML."""
    top = checked_design(_parsed(text, name))
    specification = json.dumps({"version": "v1", "program": top}, sort_keys=True)
    design = Design("Assumed" if _states_costs(top) else "Unbound", specification)
    root = Routine(top["name"], (), None, effects=frozenset({"fence"}), design=design, span=1)
    return Program([root], [Root(root.name)], [SourceFile(name, text)], "qref")


def design_of(routine: Routine) -> dict[str, Any]:
    """The specification that a routine carries, which may have come through a graph file."""
    if routine.design is None:
        raise InputError("QREF003", f"{routine.name} is not a design", "read one from a QREF file")
    return checked_design(_parsed(routine.design.specification, "design.json"))
