"""The libcst codemod: insert guarded calls to the probe into one module's source."""

from __future__ import annotations

import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache, partial

import libcst as cst

from twinstrument.build.anchors import matches, parse_statement_anchor
from twinstrument.build.patchsets import Edit
from twinstrument.build.scopes import Block, Definition, body_of, rewrite_scope, with_body
from twinstrument.errors import UserError

Statements = list[cst.BaseStatement]


# Fitting tries several sets, which mostly share their edits of a file.
@lru_cache(maxsize=64)
def rewrite(source: bytes, edits: tuple[Edit, ...]) -> bytes:
    """Apply the edits of one file, or raise a UserError that names the file and the function."""
    file = edits[0].file
    try:
        module: Block = _parse(source)
    except cst.ParserSyntaxError as error:
        raise UserError(f"{file}: syntax error on line {error.raw_line}") from None
    # Inner scopes first: an edit of the outer one may wrap its body and leaves them alone.
    for function in sorted({edit.function for edit in edits}, reverse=True):
        here = [edit for edit in edits if edit.function == function]
        path = function.split(".") if function else []
        try:
            module = rewrite_scope(module, path, partial(_apply, edits=here))
        except (LookupError, cst.ParserSyntaxError) as error:
            reason = " ".join(str(error).split())
            raise UserError(f"{file}, {function or 'module level'}: {reason}") from None
    preamble, body = _split_preamble(body_of(module))
    header = _header(sorted({edit.probe for edit in edits}))
    return cst.ensure_type(with_body(module, [*preamble, *header, *body]), cst.Module).bytes


@lru_cache(maxsize=64)
def _parse(source: bytes) -> cst.Module:
    return cst.parse_module(source)


def _apply(scope: Block, edits: Sequence[Edit]) -> Block:
    preamble, body = _split_preamble(body_of(scope))
    if any(edit.at not in ("entry", "exit") for edit in edits):
        sites = _Sites(edits)
        body = list(cst.ensure_type(cst.IndentedBlock(body).visit(sites), cst.IndentedBlock).body)
        sites.check_counts()
    if body and not _ends_in_a_jump(body[-1]):
        unanchored = [edit for edit in edits if edit.at == "return" and edit.anchor is None]
        body += [_guard(edit, "_tw_result = None\n") for edit in unanchored]
    entries = [_guard(edit) for edit in edits if edit.at == "entry"]
    exits: Statements = [_guard(edit) for edit in edits if edit.at == "exit"]
    if exits and body and isinstance(scope, cst.FunctionDef):
        final = cst.Finally(cst.IndentedBlock(exits))
        body, exits = [cst.Try(cst.IndentedBlock(body), finalbody=final)], []
    return with_body(scope, [*preamble, *entries, *body, *exits])


class _Sites(cst.CSTTransformer):
    """Applies the edits that belong to a statement or an expression of one scope."""

    def __init__(self, edits: Sequence[Edit]) -> None:
        super().__init__()
        self._sites = [(edit, _parse_anchor(edit)) for edit in edits]
        self._seen = Counter[int]()
        self._hits: dict[cst.CSTNode, list[Edit]] = {}
        self._skipped: set[cst.CSTNode] = set()
        self._elifs: set[cst.CSTNode] = set()  # nothing can be put next to one

    def check_counts(self) -> None:
        for index, (edit, anchor) in enumerate(self._sites):
            if anchor is not None and self._seen[index] != edit.count:
                found = f"found {self._seen[index]} times, not {edit.count}"
                raise LookupError(f"the anchor `{edit.anchor}` was {found}")

    def on_visit(self, node: cst.CSTNode) -> bool:
        # Matching on the way down numbers the matches in source order.
        if node in self._skipped:
            return False
        if isinstance(node, cst.If) and node.orelse is not None:
            self._elifs.add(node.orelse)
        for index, (edit, anchor) in enumerate(() if node in self._elifs else self._sites):
            if anchor is None:
                hit = edit.at == "return" and isinstance(node, cst.Return)
            elif hit := matches(anchor, node):
                self._seen[index] += 1
                hit = edit.nth in (None, self._seen[index])
            if hit:
                self._hits.setdefault(node, []).append(edit)
        self._skipped.update(_not_values(node))
        return not isinstance(node, Definition)

    def on_leave(  # type: ignore[override]
        self, original_node: cst.CSTNode, updated_node: cst.CSTNode
    ) -> cst.CSTNode | cst.FlattenSentinel[cst.BaseStatement]:
        if isinstance(updated_node, cst.BaseExpression):
            for edit in self._hits.get(original_node, ()):
                updated_node = _observed(updated_node, edit)
        elif isinstance(updated_node, cst.BaseCompoundStatement):
            if original_node in self._hits:
                return cst.FlattenSentinel(_around(updated_node, self._hits[original_node]))
        elif isinstance(updated_node, cst.SimpleStatementLine | cst.SimpleStatementSuite):
            assert isinstance(original_node, cst.SimpleStatementLine | cst.SimpleStatementSuite)
            hits = [self._hits.get(small, []) for small in original_node.body]
            if any(hits):
                return _expand_line(updated_node, hits)
        return updated_node


def _not_values(node: cst.CSTNode) -> list[cst.CSTNode]:
    """The children that look like expressions but are never evaluated as values."""
    match node:
        case cst.Attribute(attr=name) | cst.Arg(keyword=cst.Name() as name):
            return [name]
        case cst.AnnAssign(target=target, annotation=annotation):
            return [target, annotation]
        case cst.AssignTarget() | cst.AugAssign() | cst.For() | cst.CompFor() | cst.NamedExpr():
            return [node.target]
    return []


def _parse_anchor(edit: Edit) -> cst.CSTNode | None:
    if edit.anchor is None:
        return None
    if edit.at == "expression":
        return cst.parse_expression(edit.anchor.strip())
    anchor = parse_statement_anchor(edit.anchor)
    if edit.at == "return" and not isinstance(anchor, cst.Return):
        raise LookupError(f"the anchor `{edit.anchor}` is not a return statement")
    return anchor


def _expand_line(
    line: cst.SimpleStatementLine | cst.SimpleStatementSuite, hits: Sequence[Sequence[Edit]]
) -> cst.IndentedBlock | cst.FlattenSentinel[cst.BaseStatement]:
    if isinstance(line, cst.SimpleStatementLine) and len(hits) == 1:
        return cst.FlattenSentinel(_around(line, hits[0]))
    statements: Statements = []
    for small, edits in zip(line.body, hits, strict=True):
        alone = small.with_changes(semicolon=cst.MaybeSentinel.DEFAULT)
        statements += _around(cst.SimpleStatementLine([alone]), edits)
    if isinstance(line, cst.SimpleStatementSuite):
        return cst.IndentedBlock(statements)
    return cst.FlattenSentinel(statements)


def _around(statement: cst.BaseStatement, edits: Sequence[Edit]) -> Statements:
    def guards(at: str) -> Statements:
        return [_guard(edit) for edit in edits if edit.at == at]

    middle = [statement]
    if on_return := guards("return"):
        line = cst.ensure_type(statement, cst.SimpleStatementLine)
        value = cst.ensure_type(line.body[0], cst.Return).value or cst.Name("None")
        keep = cst.Assign([cst.AssignTarget(cst.Name("_tw_result"))], value)
        give = cst.parse_statement("return _tw_result")
        middle = [line.with_changes(body=[keep]), *on_return, give]
    return [*guards("before"), *middle, *guards("after")]


def _guard(edit: Edit, prelude: str = "") -> cst.BaseStatement:
    code = textwrap.indent(prelude + _code(edit), "    ")
    return cst.parse_statement(f"try:\n{code}\nexcept Exception:\n    _tw.fail()\n")


def _observed(expression: cst.BaseExpression, edit: Edit) -> cst.Call:
    report = cst.parse_expression(f"lambda _tw_result: {_code(edit)}")
    if isinstance(expression, cst.Tuple | cst.GeneratorExp | cst.Yield) and not expression.lpar:
        expression = expression.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])
    # The parentheses keep `not(x)` and `return(x)` apart from our name.
    return cst.Call(
        cst.parse_expression("_tw.observe"),
        [cst.Arg(expression), cst.Arg(report)],
        lpar=[cst.LeftParen()] if expression.lpar else [],
        rpar=[cst.RightParen()] if expression.lpar else [],
    )


def _code(edit: Edit) -> str:
    return re.sub(r"(?<![\w.])_probe\b", _alias(edit.probe), textwrap.dedent(edit.code).strip())


def _alias(probe: str) -> str:
    return "_tw_" + probe.removeprefix("twinstrument.probes.").replace(".", "_") + "_probe"


def _header(probes: Sequence[str]) -> Statements:
    lines = ["import twinstrument.loader.patching.sites as _tw"]
    lines += [f'{_alias(p)} = _tw.LazyProbe("{p}", "{_alias(p)}", globals())' for p in probes]
    return [cst.parse_statement(line) for line in lines]


def _split_preamble(body: Sequence[cst.BaseStatement]) -> tuple[Statements, Statements]:
    """Set apart what must stay first: the docstring, `__future__` imports and declarations."""
    count = 0
    for statement in body:
        match statement.body[0] if isinstance(statement, cst.SimpleStatementLine) else None:
            case cst.Expr(value=cst.SimpleString() | cst.ConcatenatedString()) if count == 0:
                count += 1
            case cst.ImportFrom(module=cst.Name(value="__future__")):
                count += 1
            case cst.Global() | cst.Nonlocal():
                count += 1
            case _:
                break
    return list(body[:count]), list(body[count:])


def _ends_in_a_jump(statement: cst.BaseStatement) -> bool:
    last = statement.body[-1] if isinstance(statement, cst.SimpleStatementLine) else None
    return isinstance(last, cst.Return | cst.Raise)
