"""Parses the statements of either version, one at a time."""

import re
from collections.abc import Callable

from qvouch import limits
from qvouch.errors import InputError
from qvouch.formats.qasm import syntax
from qvouch.formats.qasm.expression_parser import TYPES, ExpressionParser
from qvouch.formats.qasm.lexer import Lexer
from qvouch.formats.qasm.problems import malformed, unsupported
from qvouch.formats.qasm.syntax import MISSING, Body, Expr, Statement

_MODIFIERS = ("ctrl", "negctrl", "inv", "pow")
_RESERVED = (*_MODIFIERS, "gphase", "true", "false", "else", "in", "case", "default", "return")
_ASSIGNMENTS = frozenset(f"{mark}=" for mark in ("", *"+-*/%&|^", "**", "<<", ">>"))
_BOUND = re.compile(rb"\{ // qvouch: at most ([0-9]{1,2400}) rounds")
_INT = Expr("type", "int", (MISSING,))


class Parser(ExpressionParser):
    def __init__(self, lexer: Lexer, version: int) -> None:
        super().__init__(lexer, version)
        self._nesting = 0
        self._keywords: dict[str, Callable[[int], Statement]] = {
            "include": self._include,
            "if": self._if,
            "measure": self._measure,
            **dict.fromkeys(("qreg", "creg"), self._register),
            **dict.fromkeys(("gate", "opaque"), self._gate),
            **dict.fromkeys(("reset", "barrier"), self._directive),
        }
        if version == 3:
            self._keywords |= {
                "let": self._alias,
                "def": self._subroutine,
                "for": self._for,
                "while": self._while,
                "switch": self._switch,
                "box": self._box,
                "delay": self._directive,
                "{": lambda span: syntax.If(span, Expr("number", "1"), self._body(), None),
                **dict.fromkeys((*TYPES, "const", "input", "output"), self._declaration),
            }

    def statement(self) -> Statement:
        lexer = self.lexer
        try:
            return self._keywords.get(lexer.text, self._application)(lexer.span)
        except InputError as error:
            raise (error if error.file else lexer.located(error)) from None

    def _name(self) -> str:
        self.refuse_unsupported()
        text = self.lexer.text
        if text in self._keywords or text[:1] == "$" or (self.version == 3 and text in _RESERVED):
            raise malformed(f"'{text}' cannot be used as a name", "choose another")
        return self.lexer.take("name")

    def _names(self) -> tuple[str, ...]:
        names = []
        while self.lexer.kind == "name":
            names.append(self._name())
            if not self.lexer.accept(","):
                break
        return tuple(names)

    def _operands(self) -> tuple[Expr, ...]:
        operands = []
        while self.lexer.kind == "name":
            operands.append(self.operand())
            if not self.lexer.accept(","):
                break
        self.lexer.expect(";")
        return tuple(operands)

    def _parenthesized(self) -> Expr:
        self.lexer.expect("(")
        inner = self.expression()
        self.lexer.expect(")")
        return inner

    def _value(self) -> Expr:
        """The right side of an assignment, and the end of its statement."""
        measured = self.lexer.accept("measure")
        value = Expr("measure", "", (self.operand(),)) if measured else self.expression()
        self.lexer.expect(";")
        return value

    def _body(self, last: str = "}") -> Body:
        lexer, statements = self.lexer, list[Statement]()
        self._nesting += 1
        limits.NESTING.check(self._nesting)
        braced = self.version == 3 and lexer.accept("{")
        while not (lexer.text in ("}", last) if braced else statements):
            if lexer.text in ("gate", "opaque", "def", "include"):
                raise malformed(
                    f"'{lexer.text}' cannot stand in a block", "move it to the top level"
                )
            statements.append(self.statement())
        if braced and last == "}":
            lexer.advance()
        self._nesting -= 1
        return tuple(statements)

    def _include(self, span: int) -> Statement:
        self.lexer.advance()
        path = self.lexer.take("string")[1:-1]
        self.lexer.expect(";")
        return syntax.Include(span, path)

    def _register(self, span: int) -> Statement:
        kind = "qubit" if self.lexer.advance() == "qreg" else "bit"
        name = self._name()
        if self.version == 2 and self.lexer.text != "[":
            raise self.lexer.unexpected("'['")
        size = self.size()
        self.lexer.expect(";")
        return syntax.Declaration(span, "", Expr("type", kind, (size,)), name)

    def _declaration(self, span: int) -> Statement:
        qualifier = "" if self.lexer.text in TYPES else self.lexer.advance()
        kind, name = self.type(), self._name()
        if self.lexer.accept("="):
            return syntax.Declaration(span, qualifier, kind, name, self._value())
        self.lexer.expect(";")
        return syntax.Declaration(span, qualifier, kind, name)

    def _alias(self, span: int) -> Statement:
        self.lexer.advance()
        name = self._name()
        self.lexer.expect("=")
        return syntax.Declaration(span, "let", MISSING, name, self._value())

    def _gate(self, span: int) -> Statement:
        lexer, start = self.lexer, self.lexer.start
        opaque, name = lexer.advance() == "opaque", self._name()
        params: tuple[str, ...] = ()
        if lexer.accept("("):
            params = self._names()
            lexer.expect(")")
        qubits = self._names()
        if not qubits:
            raise lexer.unexpected("the name of a qubit")
        lexer.expect(";" if opaque else "{")
        return syntax.GateHeader(span, name, params, qubits, opaque, start)

    def _subroutine(self, span: int) -> Statement:
        lexer, params = self.lexer, []
        lexer.advance()
        name = self._name()
        lexer.expect("(")
        while not lexer.accept(")"):
            if lexer.text in ("qreg", "creg"):
                kind, param = "qubit" if lexer.advance() == "qreg" else "bit", self._name()
                params.append(
                    syntax.Declaration(span, "", Expr("type", kind, (self.size(),)), param)
                )
            else:
                params.append(syntax.Declaration(span, "", self.type(), self._name()))
            if lexer.text != ")":
                lexer.expect(",")
        if lexer.accept("->"):
            self.type()
        if lexer.text != "{":
            raise lexer.unexpected("'{'")
        body, result, last_span = self._body("return"), None, lexer.span
        if lexer.accept("return") and not lexer.accept(";"):
            result = syntax.Assignment(last_span, MISSING, self._value())
        lexer.expect("}")
        return syntax.Subroutine(span, name, tuple(params), body, result)

    def _measure(self, span: int) -> Statement:
        self.lexer.advance()
        value, target = Expr("measure", "", (self.operand(),)), MISSING
        if self.version == 2 or self.lexer.text == "->":
            self.lexer.expect("->")
            target = self.operand()
        self.lexer.expect(";")
        return syntax.Assignment(span, target, value)

    def _directive(self, span: int) -> Statement:
        name = self.lexer.advance()
        duration = self.size() if name == "delay" else MISSING
        if name == "delay" and duration is MISSING:
            raise self.lexer.unexpected("'['")
        if name == "reset" and self.lexer.kind != "name":
            raise self.lexer.unexpected("a qubit")
        return syntax.Directive(span, name, self._operands(), duration)

    def _if(self, span: int) -> Statement:
        self.lexer.advance()
        condition, body = self._parenthesized(), self._body()
        otherwise = self._body() if self.version == 3 and self.lexer.accept("else") else None
        return syntax.If(span, condition, body, otherwise)

    def _switch(self, span: int) -> Statement:
        lexer, cases = self.lexer, []
        lexer.advance()
        subject = self._parenthesized()
        lexer.expect("{")
        while lexer.text == "case":
            case_span, tests = lexer.span, list[Expr]()
            while lexer.accept("," if tests else "case"):
                tests.append(Expr("chain", "==", (subject, self.expression())))
            either = Expr("chain", " ".join(["||"] * (len(tests) - 1)), tuple(tests))
            cases.append((case_span, either, self._body()))
        limits.NESTING.check(len(cases))
        rest = self._body() if lexer.accept("default") else None
        lexer.expect("}")
        for case_span, test, body in reversed(cases):
            rest = (syntax.If(case_span, test, body, rest),)
        return syntax.If(span, Expr("number", "1"), rest or (), None)

    def _for(self, span: int) -> Statement:
        lexer = self.lexer
        lexer.advance()
        # Early drafts of version 3 gave the variable no type.
        kind = self.type() if lexer.text in TYPES else _INT
        variable = self._name()
        lexer.expect("in")
        if lexer.accept("["):
            values = self.index()
            if values.kind != "range" or MISSING in values.parts[::2]:
                raise malformed("a loop's range needs a start and an end", "write it as [0:9]")
            lexer.expect("]")
        else:
            values = self.operand()
        return syntax.For(span, kind, variable, values, self._body())

    def _while(self, span: int) -> Statement:
        self.lexer.advance()
        condition = self._parenthesized()
        stated = _BOUND.match(self.lexer.data, self.lexer.start)
        return syntax.Loop(span, condition, self._body(), int(stated[1]) if stated else None)

    def _box(self, span: int) -> Statement:
        self.lexer.advance()
        return syntax.Boxed(span, self.size(), self._body())

    def _application(self, span: int) -> Statement:
        lexer, modifiers, start = self.lexer, [], self.lexer.start
        while self.version == 3 and lexer.text in _MODIFIERS:
            name = lexer.advance()
            has_argument = name == "pow" or (name != "inv" and lexer.text == "(")
            modifiers.append(
                syntax.Modifier(name, self._parenthesized() if has_argument else MISSING)
            )
            limits.NESTING.check(len(modifiers))
            lexer.expect("@")
        self.refuse_unsupported()
        if self.version == 3 and lexer.text == "return":
            raise unsupported("a 'return' that is not the last statement of a 'def'")
        if lexer.kind != "name":
            raise lexer.unexpected("a statement")
        if lexer.text == "OPENQASM":
            raise malformed("the version must be stated once, before all else", "move or remove it")
        target = self.operand()
        if self.version == 3 and not modifiers and lexer.text in _ASSIGNMENTS:
            mark, value = lexer.advance()[:-1], self._value()
            changed = Expr("chain", mark, (target, value)) if mark else value
            return syntax.Assignment(span, target, changed)
        head = lexer.data[start : lexer.previous_end]
        if self.version == 2 and (target.kind == "index" or lexer.text in ("@", "=", "{")):
            cause = "this is not a statement of OpenQASM 2"
            raise malformed(cause, "if the file is in version 3, start it with 'OPENQASM 3.0;'")
        if target.kind not in ("name", "call"):
            raise lexer.unexpected("'='")
        operands = self._operands()
        return syntax.Application(span, tuple(modifiers), target.text, target.parts, operands, head)
