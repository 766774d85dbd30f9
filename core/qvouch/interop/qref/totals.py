"""Totals the formulas of a design, for given parameters."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from graphlib import CycleError, TopologicalSorter
from typing import Any, Literal, TypeAlias

from attrs import evolve, frozen

from qvouch import limits
from qvouch.errors import InputError
from qvouch.formats.suggest import choices
from qvouch.interop.qref.formulas import Number, evaluate
from qvouch.interop.qref.reading import design_of
from qvouch.ir.program import Program
from qvouch.ir.resources import COUNTS, resources

Status: TypeAlias = Literal["Unbound", "Assumed", "BoundToImplementation", "Certified"]
Parameters: TypeAlias = Mapping[str, int | float | str | Fraction] | None
STATUSES: tuple[Status, ...] = ("Unbound", "Assumed", "BoundToImplementation", "Certified")
# The resources that can be counted in an implementation, by their names in lower case.
_COUNTED = {
    **{name: name for name in COUNTS},
    **dict.fromkeys(("t", "t_gates", "n_t"), "t_count"),
    **dict.fromkeys(("toffolis", "toffoli_count", "n_toffs", "toffs"), "toffoli"),
}
# The total so far, a, with n runs of a child that has b.
_COMBINED = {"additive": "a + b * n", "multiplicative": "a * b ^ n"}


@frozen(kw_only=True)
class Estimate:
    """One run of a routine of a design, with numbers in place of its formulas.

    Its children run `repeats` times. `resources` are counted where it has an implementation, and
    it is Certified if that keeps within every formula stated for it.
    """

    path: str
    status: Status
    resources: Mapping[str, Number]
    children: tuple[Estimate, ...]
    repeats: Number

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]

    def walk(self) -> Iterator[Estimate]:
        """Itself, then all below it."""
        yield self
        for child in self.children:
            yield from child.walk()


@frozen(kw_only=True)
class Wired(Estimate):
    """An estimate, with what binding needs to build its routine."""

    children: tuple[Wired, ...]
    resource_types: Mapping[str, str]
    # Each port's direction and size.
    ports: Mapping[str, tuple[str, int | None]]
    # The source of each connection's target.
    sources: Mapping[str, str]
    implementation: Program | None = None


def _work(formula: object) -> int:
    return max(10, len(str(formula)))


def _unknown(name: str) -> Number:
    raise InputError("QREF002", f"{name} is not a number", "give the parameter a plain value")


class _Scope:
    """The names that one routine's formulas can use."""

    def __init__(self, run: _Run, spec: Mapping[str, Any], path: str) -> None:
        self.run, self.spec, self.path = run, spec, path
        self.values: dict[str, Number] = {}
        # Parameters that an ancestor has linked, here or further down, such as `child.n`.
        self.linked: dict[str, Callable[[], Number]] = {}
        self._locals = dict(spec["local_variables"])

    def look_up(self, name: str) -> Number:
        if name not in self.values:
            if name in self.linked:
                self.values[name] = self.linked[name]()
            elif name in self._locals:  # taken out first, so that a cycle ends as a missing name
                self.values[name] = self.value(self._locals.pop(name))
            else:
                self.values[name] = self.run.parameter(self.path, name)
        return self.values[name]

    def value(self, formula: object, /, **more: Number) -> Number:
        self.run.work += _work(formula)
        limits.DESIGN_ITEMS.check(self.run.work)
        return evaluate(formula, lambda name: more[name] if name in more else self.look_up(name))

    def whole(self, formula: object, what: str) -> int:
        value = self.value(formula)
        if value < 0 or value != int(value):
            cause = f"{what} of {self.path} is {value}, which is not a whole number"
            raise InputError("QREF002", cause, "check the parameters")
        return int(value)

    def size(self, port: Mapping[str, Any], arriving: int | None) -> int | None:
        """A size that is one unknown name takes its value from the connection."""
        stated, name = port["size"], port["name"]
        known = (self.values, self.linked, self._locals)
        is_open = str(stated).isidentifier() and not any(stated in names for names in known)
        if is_open and arriving is not None:
            self.values[stated] = Fraction(arriving)
        size = arriving if stated is None else self.whole(stated, f"the size of the port {name}")
        if arriving not in (None, size):
            cause = f"the port {self.path}.{name} has size {size}, and {arriving} qubits reach it"
            raise InputError("QREF003", cause, "correct the sizes or the connection")
        if size is not None:
            self.values[f"#{name}"] = Fraction(size)
        return size

    def repeats(self) -> Number:
        if self.spec["repetition"] is None:
            return Fraction(1)
        count = Fraction(self.whole(self.spec["repetition"]["count"], "the repetition count"))
        terms = self.spec["repetition"]["sequence"]
        if terms["type"] == "constant":
            return self.value("n * m", n=count, m=self.value(terms["multiplier"]))
        if terms["type"] == "arithmetic":
            first, step = self.value(terms["initial_term"]), self.value(terms["difference"])
            return self.value("n * (2*a + (n - 1)*d) / 2", n=count, a=first, d=step)
        if terms["type"] == "geometric":
            ratio = self.value(terms["ratio"])
            return count if ratio == 1 else self.value("(r^n - 1) / (r - 1)", r=ratio, n=count)
        if terms["type"] == "closed_form":
            if terms["sum"] is None:
                cause = f"the repetition of {self.path} states no sum"
                raise InputError("QREF002", cause, "give its closed form a `sum`")
            return self.value(terms["sum"], **{terms["num_terms_symbol"]: count})
        term, index = terms["term_expression"], terms["iterator_symbol"]
        limits.DESIGN_ITEMS.check(self.run.work + 2 * _work(term) * int(count))
        total: Number = Fraction(0)
        for number in range(int(count)):
            total = self.value("a + b", a=total, b=self.value(term, **{index: Fraction(number)}))
        return total


class _Run:
    def __init__(self, parameters: Parameters, implementations: Mapping[str, Program]) -> None:
        self.parameters = {k: evaluate(v, _unknown) for k, v in (parameters or {}).items()}
        self.implementations = implementations
        self.used: set[str] = set()
        self.work = 0

    def parameter(self, path: str, name: str) -> Number:
        for key in _suffixes(f"{path}.{name}"):
            if key in self.parameters:
                self.used.add(key)
                return self.parameters[key]
        cause = f"{path} needs a value for {name}"
        raise InputError("QREF002", cause, f"give it one, as in --set {name}=8")

    def routine(self, scope: _Scope, arriving: Mapping[str, int | None]) -> Wired:
        spec = scope.spec
        sources = {link["target"]: link["source"] for link in spec["connections"]}
        sizes: dict[str, int | None] = {}
        for port in spec["ports"]:
            if port["direction"] != "output":
                sizes[port["name"]] = scope.size(port, arriving.get(port["name"]))
        children = []
        for child in _in_order(spec, sources, scope.path):
            name = child["name"]
            ends = {p["name"]: sources.get(f"{name}.{p['name']}", "") for p in child["ports"]}
            inner = _child_scope(scope, child)
            children.append(done := self.routine(inner, {p: sizes.get(s) for p, s in ends.items()}))
            sizes |= {f"{name}.{port}": size for port, (_, size) in done.ports.items()}
            scope.values |= {f"{name}.{key}": value for key, value in done.resources.items()}
            scope.values |= {f"{name}.{k}": v for k, v in inner.values.items() if k[0] == "#"}
        for port in spec["ports"]:
            if port["direction"] == "output":
                sizes[port["name"]] = scope.size(port, sizes.get(sources.get(port["name"], "")))
        ports = {p["name"]: (p["direction"], sizes[p["name"]]) for p in spec["ports"]}
        shape = Wired(
            path=scope.path,
            status="Unbound",
            resources={},
            children=tuple(children),
            repeats=scope.repeats(),
            resource_types={},
            ports=ports,
            sources=sources,
        )
        return self._implemented(_summed(shape, scope))

    def _implemented(self, planned: Wired) -> Wired:
        key = next((key for key in _suffixes(planned.path) if key in self.implementations), None)
        if key is None:
            return planned
        self.used.add(key)
        counts = resources(self.implementations[key])
        names = [name for name in planned.resources if name.lower() in _COUNTED]
        counted = {name: Fraction(getattr(counts, _COUNTED[name.lower()])) for name in names}
        certified = counted and _keeps_within(counted, planned.resources)
        return evolve(
            planned,
            status="Certified" if certified else "BoundToImplementation",
            resources={**planned.resources, **counted},
            children=(),
            repeats=Fraction(1),
            implementation=self.implementations[key],
        )


def _keeps_within(counted: Mapping[str, Number], stated: Mapping[str, Number]) -> bool:
    return all(counted.get(name, math.inf) <= value for name, value in stated.items())


def _summed(shape: Wired, scope: _Scope) -> Wired:
    """Fills in a routine's resources and status, from its children and its own formulas."""
    types: dict[str, str] = {}
    totals: dict[str, Number] = {}
    for child in shape.children:
        for name, kind in child.resource_types.items():
            if kind in _COMBINED:
                value = child.resources[name]
                so_far = totals.get(name, Fraction(kind == "multiplicative"))
                totals[name] = scope.value(_COMBINED[kind], a=so_far, b=value, n=shape.repeats)
                types[name] = kind
    listed = [each for each in scope.spec["resources"] if each["value"] is not None]
    stated = {each["name"]: scope.value(each["value"]) for each in listed}
    types |= {each["name"]: each["type"] for each in listed}
    statuses = [child.status for child in shape.children]
    status: Status = min(statuses, key=STATUSES.index) if statuses else "Unbound"
    if status == "Unbound" and stated:
        status = "Assumed"
    elif status == "Certified" and not _keeps_within(totals, stated):
        status = "BoundToImplementation"
    totals = totals | stated if status in ("Unbound", "Assumed") else stated | totals
    return evolve(shape, status=status, resources=totals, resource_types=types)


def _suffixes(path: str) -> list[str]:
    """The ways to name something, from its whole path down to its last part."""
    parts = path.split(".")
    return [".".join(parts[start:]) for start in range(len(parts))]


def _child_scope(parent: _Scope, child: Mapping[str, Any]) -> _Scope:
    def linked_to(source: str) -> Callable[[], Number]:
        return lambda: parent.look_up(source)

    links = parent.spec["linked_params"]
    offered = {target: linked_to(link["source"]) for link in links for target in link["targets"]}
    scope, prefix = _Scope(parent.run, child, f"{parent.path}.{child['name']}"), child["name"] + "."
    for target, value in (offered | parent.linked).items():
        if target.startswith(prefix):
            scope.linked[target.removeprefix(prefix)] = value
    return scope


def _in_order(spec: Mapping[str, Any], sources: Mapping[str, str], path: str) -> list[Any]:
    """The children as listed, unless their connections ask for another order."""
    children = {child["name"]: child for child in spec["children"]}
    earlier: dict[str, list[str]] = {name: [] for name in children}
    for target, source in sources.items():
        if "." in target and "." in source:
            earlier[target.partition(".")[0]].append(source.partition(".")[0])
    places = {name: place for place, name in enumerate(children)}
    if all(places[before] < places[name] for name in earlier for before in earlier[name]):
        return list(children.values())
    try:
        return [children[name] for name in TopologicalSorter(earlier).static_order()]
    except CycleError as error:
        cause = f"the children of {path} form a cycle: {' -> '.join(error.args[1])}"
        raise InputError("QREF003", cause, "correct the connections") from None


def estimate(
    design: Program,
    *,
    parameters: Parameters = None,
    implementations: Mapping[str, Program] | None = None,
) -> Estimate:
    """Totals an imported design.

    A parameter or a routine is named by its path, such as `qpe.adder.n`, or by any end of it.
    """
    return wired(design, parameters, implementations)


def wired(
    design: Program, parameters: Parameters, implementations: Mapping[str, Program] | None
) -> Wired:
    run, spec = _Run(parameters, implementations or {}), design_of(design.main)
    try:
        top = run.routine(_Scope(run, spec, spec["name"]), {})
    except RecursionError:
        raise design.locate(limits.NESTING.exceeded(), 1) from None
    except InputError as error:
        raise error.at(design.sources[0].name if design.sources else None) from None
    if unused := sorted(run.implementations.keys() - run.used):
        remedy = choices(unused[0], {each.name for each in top.walk()})
        raise InputError("QREF003", f"the design has no routine {unused[0]!r}", remedy)
    for name in sorted(run.parameters.keys() - run.used):
        warnings.warn(f"no formula takes the value given for {name}", stacklevel=1)
    return top
