"""Parse a line of the testing API. It is never evaluated as Python.

The type of each part is known from the API's annotations, so only public calls get through. A
mistake is mended as it is met, and so the end of a bad line gives its nearest right form.
"""

from __future__ import annotations

import ast
import difflib
import inspect
import re
import signal
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from twinstrument.testing._query.source import Code, call, literal
from twinstrument.testing._secrets.marking import secret
from twinstrument.testing._secrets.wording import names_keys
from twinstrument.testing.app import App
from twinstrument.testing.assertions import (
    AppAssertions,
    LocatorAssertions,
    OutputAssertions,
    expect,
)
from twinstrument.testing.clock import Clock
from twinstrument.testing.locator import Locator
from twinstrument.testing.mouse import Mouse
from twinstrument.testing.output import Output

LAST_OUTPUT = "output"
"""The name that stands for the last command's output, unless a step has given that a name."""

_LONGEST_STEP = 100_000
_KINDS = {kind.__name__: kind for kind in (Locator, Output, Mouse, Clock)}
_ASSERTIONS: dict[type | None, type] = {
    App: AppAssertions,
    Locator: LocatorAssertions,
    Output: OutputAssertions,
}
_ENDINGS = {
    App: 'press("Enter")', Locator: "click()", Output: "text()", Mouse: "click(0, 0)",
    Clock: "run_for(1000)", AppAssertions: 'to_contain_text("Saved")',
    LocatorAssertions: "to_be_visible()", OutputAssertions: 'to_contain_text("Saved")',
}  # fmt: skip
_REFUSED = {"close": "end the app with `twinstrument stop`", "pause": "it needs your terminal"}
_RESERVED = (
    "app",
    "expect",
    "home",
    "os",
    "re",
    "secret",
    "shutil",
    "signal",
    "terminal",
    "tmp_path",
)
_PROPERTIES = [name for name in dir(App) if isinstance(getattr(App, name), property)]
_FLAGS = re.compile(r"re\.[A-Z]+( \| re\.[A-Z]+)+")
_CONSTANTS = {"true": True, "false": False, "null": None}
_STRAIGHT_QUOTES = str.maketrans("\u201c\u201d\u2018\u2019", "\"\"''")
_LOCATING = re.compile(r"(?i)get_?by\w*\([^()]*\)")
# A text in quotes that may lack their end, an argument without quotes, or the words after a verb.
_ENTERED = re.compile(
    r""" "((?:\\.|[^"])*)"? | '((?:\\.|[^'])*)'? | [(,=]\s*([^\s"'(),=]+)(?=\s*(?:[,)]|$))
    | ^\s*\w+\s+([^=].*) """,
    re.VERBOSE,
)
_EXAMPLE_LOCATOR = 'get_by_role("button", name="Save")'
_EXAMPLE = f"{_EXAMPLE_LOCATOR}.click()"

Names = Mapping[str, Any]


class BadStep(Exception):
    """A line is no step. The message says why, and gives the nearest right form."""


class Expression(NamedTuple):
    source: Code  # as a test has it
    evaluate: Callable[[Names], Any]
    kind: type | None = None  # None for a plain value
    waits: bool = False  # its last call is an action, an assertion or a read
    is_read: bool = False  # its value is what the step is for
    is_command: bool = False  # its last call is `submit` or `answer`


class ParsedStep(NamedTuple):
    expression: Expression
    name: str | None  # that it assigns to
    uses: frozenset[str]  # the names that it reads


def parse_steps(lines: Iterable[str], names: Names) -> list[ParsedStep]:
    """Parse the steps of one call. `names` has `app`, and what earlier steps have assigned."""
    kinds = {name: type(value) for name, value in names.items()}
    steps = []
    for line in lines:
        if len(line) > _LONGEST_STEP:
            raise BadStep(f"a step has at most {_LONGEST_STEP:,} characters; give the app a file")
        try:
            parsed = [_Parser(kinds).step(each) for each in _statements(line, kinds)]
        except (RecursionError, MemoryError):
            raise BadStep("the step is nested too deeply; split it") from None
        steps += parsed
    return steps


def parse_locator(line: str, names: Names) -> Expression:
    """Parse a locator that is given by itself."""
    kinds = {name: type(value) for name, value in names.items()}
    with suppress(BadStep):
        found = parse_steps([f"found = {line.strip()}"], names)[0].expression
        if found.kind is Locator and not found.waits:
            return found
    form = _Parser(kinds).mended(each[0]) if (each := _syntax_of(line)) else _EXAMPLE
    form = form.removesuffix(".click()") if form.startswith("get_by") else _EXAMPLE_LOCATOR
    raise BadStep(f"{_shortened(line)!r} is not a locator. Try:\n    {form}")


def rejoined(lines: Sequence[str]) -> Sequence[str]:
    """Return one line for the words of a step that had no quotes, as in `do press Enter`."""
    is_verb = lines[1:] and lines[0].isidentifier() and lines[0] not in _PROPERTIES
    return [" ".join(lines)] if is_verb else lines


def entered_texts(line: str) -> Iterator[str]:
    """Yield the texts that a line, however badly written, may be meant to enter."""
    for groups in _ENTERED.findall(_LOCATING.sub("()", line.translate(_STRAIGHT_QUOTES))):
        if (text := "".join(groups).strip()) not in ("app", LAST_OUTPUT) and not names_keys(text):
            yield text


def _statements(line: str, kinds: dict[str, type]) -> Iterator[ast.stmt]:
    if statements := _syntax_of(line):
        yield from statements
        return
    verb, _, rest = line.strip().partition(" ")
    guesses = [line.translate(_STRAIGHT_QUOTES), *(line + end for end in (")", '")', "')", "))"))]
    guesses += [call(verb, rest.strip().strip("\"'"))] * verb.isidentifier()
    parser, form = _Parser(dict(kinds)), _EXAMPLE
    if guess := next(filter(None, map(_syntax_of, guesses)), None):
        form = parser.mended(guess[0])
    raise BadStep(f"{_shortened(line)!r} is not a line of Python. Try:\n    {form}")


def _syntax_of(line: str) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of "\d" outside a raw string
            return ast.parse(line.strip()).body
    except (SyntaxError, ValueError):
        return []


class _Unmendable(Exception):
    """No near form is known."""


class _Parser:
    def __init__(self, kinds: dict[str, type]) -> None:
        self._kinds, self._complaints, self._uses = kinds, list[str](), set[str]()

    def step(self, statement: ast.stmt) -> ParsedStep:
        try:
            name, expression = self._statement(statement)
        except _Unmendable as reason:
            raise BadStep(f"{reason}. A step is written like this:\n    {_EXAMPLE}") from None
        if self._complaints:
            raise BadStep(f"{self._complaints[0]}. Try:\n    {_short_form(expression)}")
        if expression.kind is not None and (name or expression.is_command):
            self._kinds[name or LAST_OUTPUT] = expression.kind
        return ParsedStep(expression, name, frozenset(self._uses))

    def mended(self, statement: ast.stmt) -> str:
        try:
            return _short_form(self._statement(statement)[1])
        except _Unmendable:
            return _EXAMPLE

    def _statement(self, statement: ast.stmt) -> tuple[str | None, Expression]:
        match statement:
            case ast.Assign([ast.Name(name)], value):
                if name in _RESERVED or hasattr(App, name) or not re.fullmatch(r"[a-z]\w*", name):
                    raise _Unmendable(f"{name!r} cannot be a name here; choose another")
                if (expression := self._expression(value)).kind not in (Locator, Output):
                    raise _Unmendable("only a locator or an output can be given a name")
                return name, expression
            case ast.Expr(value):
                expression = self._expression(value)
            case ast.Assert():
                raise _Unmendable("assert with expect(…), such as expect(app).to_contain_text(…)")
            case _:
                raise _Unmendable("a step is one call of the testing API")
        if expression.kind in _ENDINGS and not expression.waits:
            self._complaints.append(f"{_short_form(expression)} does nothing by itself")
            source = Code(f"{expression.source}.{_ENDINGS[expression.kind]}")
            return None, expression._replace(source=source)
        if not (expression.waits or expression.is_read):
            raise _Unmendable(f"{_shortened(ast.unparse(statement))} is no call of the testing API")
        return None, expression

    def _expression(self, node: ast.expr) -> Expression:
        match node:
            case ast.Constant(str() | int() | float() | None as value):
                return _constant(value)
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                return _constant(-number)
            case ast.List(items) | ast.Tuple(items):
                parts = [self._argument(each) for each in items]
                make = list if isinstance(node, ast.List) else tuple
                source = Code(literal(make(each.source for each in parts)))
                return Expression(source, lambda names: make(p.evaluate(names) for p in parts))
            case ast.Dict(keys, values) if all(isinstance(key, ast.Constant) for key in keys):
                pairs = zip(keys, values, strict=True)
                entries = {ast.literal_eval(k): self._argument(v) for k, v in pairs if k}
                source = Code(literal({key: each.source for key, each in entries.items()}))
                return Expression(source, lambda n: {k: e.evaluate(n) for k, e in entries.items()})
            case ast.Attribute(ast.Name("re"), flag) if flag in re.RegexFlag.__members__:
                return Expression(Code(f"re.{flag}"), lambda _: re.RegexFlag[flag])
            case ast.Attribute(ast.Name("signal"), name) if name in signal.Signals.__members__:
                return Expression(Code(f"signal.{name}"), lambda _: signal.Signals[name])
            case ast.BinOp(op=ast.BitOr()) if _FLAGS.fullmatch(ast.unparse(node)):
                one, other = self._expression(node.left), self._expression(node.right)
                source = Code(f"{one.source} | {other.source}")
                return Expression(source, lambda n: one.evaluate(n) | other.evaluate(n))
            case ast.Await(inner):
                self._complaints.append("a step is not awaited")
                return self._expression(inner)
            case ast.Name(name) if name in self._kinds:
                self._uses.add(name)
                return Expression(Code(name), lambda names: names[name], self._kinds[name])
            case ast.Name(name) if name == LAST_OUTPUT:
                raise _Unmendable("there is no output yet; submit(…) makes one")
            case ast.Name(name):
                return self._member(self._app(), name, None)
            case ast.Attribute(owner, name):
                return self._member(self._receiver(owner), name, None)
            case ast.Call(ast.Name("expect")):
                found = self._call("expect", lambda _: expect, inspect.signature(expect), node)
                subject = self._argument(node.args[0]) if node.args else None
                if subject is None or subject.kind not in _ASSERTIONS:
                    raise _Unmendable("expect() takes app, a locator or an output")
                return found._replace(kind=_ASSERTIONS[subject.kind])
            case ast.Call(ast.Name("secret")):
                return self._call("secret", lambda _: secret, inspect.signature(secret), node)
            case ast.Call(ast.Attribute(ast.Name("re"), "compile")):
                signature = inspect.signature(re.compile)
                return self._call("re.compile", lambda _: _compiled, signature, node)
            case ast.Call(ast.Name(name)):
                return self._member(self._app(), name, node)
            case ast.Call(ast.Attribute(owner, name)):
                return self._member(self._receiver(owner), name, node)
        raise _Unmendable(
            f"{_shortened(ast.unparse(node))} is not allowed: a step holds only calls of the "
            "testing API, literals and re.compile"
        )

    def _app(self) -> Expression:
        return self._expression(ast.Name("app"))

    def _receiver(self, node: ast.expr) -> Expression:
        if isinstance(node, ast.Name) and node.id in ("page", "terminal"):
            self._complaints.append(f"the app is called app, not {node.id}")
            return self._app()
        if isinstance(node, ast.Name) and node.id == "expect":
            raise _Unmendable("a step takes plain expect(…), without poll or soft")
        return self._expression(node)

    def _argument(self, node: ast.expr) -> Expression:
        is_known = (*self._kinds, LAST_OUTPUT, "transcript")
        if isinstance(node, ast.Name) and node.id not in is_known:
            if node.id in _CONSTANTS:
                self._complaints.append(f"Python writes {node.id} as {_CONSTANTS[node.id]}")
                return _constant(_CONSTANTS[node.id])
            self._complaints.append(
                f"{node.id} needs quotes; in a shell, put the whole step in single quotes"
            )
            return _constant(node.id)
        return self._expression(node)

    def _member(self, owner: Expression, name: str, called: ast.Call | None) -> Expression:
        if owner.kind is None:
            raise _Unmendable(f"nothing can follow {_short_form(owner)}")
        if owner.kind is App and name in _REFUSED:
            raise _Unmendable(f"app.{name}() is no step here, as {_REFUSED[name]}")
        if name not in _members(owner.kind):
            return self._nearest_member(owner, name, called)
        member, source = getattr(owner.kind, name), f"{owner.source}.{name}"

        def get(names: Names) -> Any:
            return getattr(owner.evaluate(names), name)

        if isinstance(member, property):
            if called is not None:
                self._complaints.append(f"{name} takes no parentheses")
            kind = _KINDS.get(member.fget.__annotations__["return"])
            return Expression(Code(source), get, kind, is_read=kind is None)
        if called is None:
            self._complaints.append(f"{name} needs parentheses")
        signature = inspect.signature(member)
        signature = signature.replace(parameters=list(signature.parameters.values())[1:])
        found = self._call(source, get, signature, called or ast.Call(ast.Name(name), [], []))
        kind = _KINDS.get(returned := signature.return_annotation)
        is_read = kind is None and returned != "None"
        waits, is_command = "timeout" in signature.parameters, name in ("submit", "answer")
        return found._replace(kind=kind, waits=waits, is_read=is_read, is_command=is_command)

    def _nearest_member(self, owner: Expression, name: str, called: ast.Call | None) -> Expression:
        assert owner.kind is not None
        self._complaints.append(f"{_short_form(owner)} has no {name}")
        name, assertions = _snake_case(name), _ASSERTIONS.get(owner.kind)
        if assertions and name.startswith(("to_", "not_to_")):
            wrapped = owner._replace(source=call("expect", owner.source), kind=assertions)
            return self._member(wrapped, name, called)
        if owner.kind is App and name in _members(Locator) and name not in _members(App):
            texts = [each.source for each in map(self._argument, called.args if called else ())]
            is_field = name in ("fill", "input_value")
            role = "textbox" if is_field else "checkbox" if "check" in name else "button"
            found = call("app.get_by_role", role, name=texts[0] if texts else "Name")
            rest = called and ast.Call(called.func, called.args[bool(texts) :], called.keywords)
            return self._member(owner._replace(source=found, kind=Locator), name, rest)
        if near := difflib.get_close_matches(name, _members(owner.kind), 1):
            return self._member(owner, near[0], called)
        raise _Unmendable(f"{self._complaints[-1]}; it has {', '.join(_members(owner.kind))}")

    def _call(
        self,
        source: str,
        get: Callable[[Names], Any],
        signature: inspect.Signature,
        node: ast.Call,
    ) -> Expression:
        name, parameters = source.rpartition(".")[2], signature.parameters
        positional, named = list(node.args), [(each.arg, each.value) for each in node.keywords]
        if positional[1:] and isinstance(options := positional[-1], ast.Dict):
            self._complaints.append(f"{name} takes its options as keywords")
            words = (ast.unparse(key).strip("'") if key else None for key in options.keys)
            positional, named = positional[:-1], [*named, *zip(words, options.values, strict=True)]
        arguments, keywords = [self._argument(each) for each in positional], {}
        for given, value in named:
            if given not in parameters:
                near = difflib.get_close_matches(_snake_case(given or ""), parameters, 1, 0.5)
                self._complaints.append(f"{name} has no {given}=; it has {', '.join(parameters)}")
                given = near[0] if near else None
            if given:
                keywords[given] = self._argument(value)
        slots = [each for each in parameters.values() if each.kind is not each.KEYWORD_ONLY]
        keys = [each.value for each in positional if isinstance(each, ast.Constant)]
        if name == "press" and len(arguments) == len(keys) > 1:
            self._complaints.append("press takes its keys in one text")
            arguments = [_constant(" ".join(map(str, keys)))]
        if surplus := arguments[len(slots) :]:
            self._complaints.append(f"{name} takes {len(slots)} without a keyword")
            free = [each for each in list(parameters)[len(slots) :] if each not in keywords]
            arguments = arguments[: len(slots)]
            keywords |= dict(zip(free, surplus, strict=False))
        for slot in slots[len(arguments) :]:
            if slot.default is slot.empty and slot.name not in keywords:
                self._complaints.append(f"{name} needs its {slot.name}")
                arguments.append(Expression(Code(slot.name.upper()), lambda _: None))
        written = [each.source for each in arguments]
        written += [Code(f"{key}={each.source}") for key, each in keywords.items()]

        def evaluate(names: Names) -> Any:
            function, values = get(names), [each.evaluate(names) for each in arguments]
            return function(*values, **{k: each.evaluate(names) for k, each in keywords.items()})

        return Expression(call(source, *written), evaluate)


def _members(kind: type) -> list[str]:
    return [name for name in dir(kind) if not name.startswith("_")]


def _constant(value: object) -> Expression:
    return Expression(Code(literal(value)), lambda _: value)


def _compiled(pattern: str, flags: int = 0) -> re.Pattern[str]:
    try:
        return re.compile(pattern, flags)
    except re.error as error:
        raise ValueError(f"the pattern {pattern!r} is wrong: {error}") from None


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])([A-Z])", r"_\1", name).lower()


def _short_form(expression: Expression) -> str:
    return _shortened(re.sub(r"^(expect\()?app\.", r"\1", expression.source), 400)


def _shortened(text: str, longest: int = 80) -> str:
    return text if len(text) <= longest else f"{text[:longest]}…"
