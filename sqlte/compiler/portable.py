"""Writes a DuckDB expression for another engine, so that it gives the same values there, or refuses to."""

import re
from functools import cache
from typing import NoReturn

import sqlglot
from sqlglot import exp
from sqlglot.errors import UnsupportedError

from sqlte.compiler.dialect import Dialect
from sqlte.compiler.functions import DATE_PARTS, DEFINITIONS, STANDARD, TRUSTED

MAX_LENGTH = 100_000

_TYPE = exp.DataType.Type
_CAST_TYPES = {_TYPE.DOUBLE, _TYPE.FLOAT, _TYPE.BOOLEAN, _TYPE.DATE, _TYPE.TIMESTAMP, _TYPE.TIMESTAMPNTZ}
_CALENDAR = {"year", "quarter", "month", "day", "hour", "minute", "second", "week", "dayofweek", "dayofyear"}
_CALENDAR |= {"dayofmonth", "weekofyear", "dayofweekiso"}
_INTEGERS = {*_CALENDAR, "length", "datediff", "intdiv"}
_WHOLE = {*_INTEGERS, "floor", "ceil", "trunc"}
_COUNTS = {"substring": slice(1, 3), "left": slice(1, 2), "right": slice(1, 2), "splitpart": slice(2, 3)}


def write(tree: exp.Expression, dialect: Dialect) -> str:
    """Raises UnsupportedError, with the part that it cannot vouch for."""
    if sqlglot.Dialect.get(dialect.name) is None:
        raise UnsupportedError("sqlglot does not know that dialect")
    return _Writer(dialect).sql(tree)


class _Writer:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.functions: dict[str, str] = STANDARD | dialect.facts["functions"]

    def sql(self, tree: exp.Expression) -> str:
        text = tree.transform(self._respelled).sql(
            self.dialect.name, comments=False, unsupported_level=sqlglot.ErrorLevel.RAISE
        )
        if len(text) > MAX_LENGTH:
            raise UnsupportedError(f"it would be past the limit of {MAX_LENGTH:,} characters")
        return text

    def _respelled(self, node: exp.Expression) -> exp.Expression:
        text = self._own_spelling(node)
        return node if text is None else exp.Var(this=text)

    def _own_spelling(self, node: exp.Expression) -> str | None:
        """None leaves the node to sqlglot."""
        name, arguments = _as_call(node)
        # Engines disagree on positions that count from the end.
        if name in _COUNTS and not all(isinstance(n, exp.Literal) and n.name != "0" for n in arguments[_COUNTS[name]]):
            _refuse(node)
        if name == "intdiv":
            return self._whole_quotient(node, arguments)
        if name in self.functions:
            return self._call(node, name, *map(self.sql, arguments))
        if name in DEFINITIONS:
            given = dict(zip("abc", arguments, strict=False))
            defined = _parsed(DEFINITIONS[name]).transform(
                lambda part: _enclosed(given[part.name]) if isinstance(part, exp.Column) else part
            )
            return self.sql(_enclosed(defined))
        if name == "timetounix":
            microseconds = self.dialect.spell("microseconds", self.sql(arguments[0]))
            return f"({self.dialect.cast(microseconds, 'float64')} / 1000000)"
        if name not in TRUSTED or (name in ("like", "ilike") and "\\" in node.expression.sql()):
            _refuse(node)
        return self._adjusted(node)

    def _adjusted(self, node: exp.Expression) -> str | None:
        """What sqlglot translates well, but for some values or some dialects."""
        dialect = self.dialect
        if isinstance(node, exp.Identifier):
            return dialect.quote(node.name)
        if isinstance(node, exp.Literal) and node.is_string and re.search(r"\\|\${", node.name):
            return dialect.text(node.name)
        if isinstance(node, exp.Greatest | exp.Least) and not dialect.has("greatest_skips_null"):
            values = [self.sql(value) for value in (node.this, *node.expressions)]
            never_null = [f"COALESCE({', '.join([value, *values])})" for value in values]
            return f"{node.key.upper()}({', '.join(never_null)})"
        if isinstance(node, exp.Concat) and dialect.has("concat_part"):
            return f"({' || '.join(dialect.spell('concat_part', self.sql(part)) for part in node.expressions)})"
        if isinstance(node, exp.TimestampTrunc | exp.DateTrunc):
            name = f"{node.text('unit').lower()}trunc"
            return self._call(node, name, self.sql(node.this)) if name in self.functions else None
        if isinstance(node, exp.DateDiff):
            return self._date_diff(node)
        return self._cast(node) if isinstance(node, exp.Cast) else None

    def _call(self, node: exp.Expression, name: str, *arguments: str) -> str:
        spelling = self.functions.get(name)
        if spelling is None or len(arguments) != len(set(re.findall(r"{\d}", spelling))):
            _refuse(node)
        return spelling.format(*arguments, **self.dialect.facts)

    def _whole_quotient(self, node: exp.Expression, operands: list[exp.Expression]) -> str:
        """Integers are divided exactly, whatever their type, and other numbers as doubles."""
        if all(map(_is_integer, operands)):
            return self._call(node, "intdiv", *map(self.sql, operands))
        dialect, (a, b) = self.dialect, (self.sql(_enclosed(operand)) for operand in operands)
        unknown = [sql for sql, operand in zip((a, b), operands, strict=True) if not _is_integer(operand)]
        exact = self._call(node, "intdiv", dialect.cast(a, "int64"), dialect.cast(b, "int64"))
        cut = self._call(node, "whole_part", dialect.spell("nan_to_null", self._call(node, "div", a, b)))
        return f"CASE WHEN {' AND '.join(map(dialect.is_whole, unknown))} THEN {exact} ELSE {cut} END"

    def _date_diff(self, node: exp.DateDiff) -> str:
        """DuckDB counts the boundaries that lie between two moments; others count whole units."""
        unit = node.text("unit").upper()
        if unit not in ("YEAR", "QUARTER", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"):
            _refuse(node)
        ends = {
            end: exp.Var(
                this=self.sql(exp.TimestampTrunc(this=exp.cast(node.args[end], _TYPE.TIMESTAMPNTZ), unit=exp.var(unit)))
            )
            for end in ("this", "expression")
        }
        if (name := f"{unit.lower()}diff") in self.functions:
            return self._call(node, name, *(end.name for end in ends.values()))
        return exp.DateDiff(**ends, unit=exp.var(unit)).sql(self.dialect.name)

    def _cast(self, node: exp.Cast) -> str | None:
        if not node.to.is_type(*exp.DataType.INTEGER_TYPES):
            return None if node.to.this in _CAST_TYPES | exp.DataType.TEXT_TYPES else _refuse(node)
        dialect, source, value = self.dialect, node.this.unnest(), self.sql(node.this)
        if isinstance(source, exp.Predicate | exp.Connector | exp.Not):
            return f"CASE WHEN {value} THEN 1 WHEN NOT {value} THEN 0 END"
        if dialect.has("cast_rounds_to_even") or _as_call(source)[0] in _WHOLE:
            return None
        # DuckDB takes a double to the nearest integer, and a half to the even one. Others cut it, or round up.
        x = dialect.spell("number", value) if dialect.has("number") else dialect.cast(value, "float64")
        nearest = f"CASE WHEN ABS({x} - ROUND({x})) = 0.5 THEN 2 * ROUND({x} / 2) ELSE ROUND({x}) END"
        return (
            f"CASE WHEN ABS({x}) < 1e15 THEN {dialect.cast(nearest, 'int64')} ELSE {dialect.cast(value, 'int64')} END"
        )


def _is_integer(node: exp.Expression) -> bool:
    return _is_integer(node.this) if isinstance(node, exp.Paren) else node.is_int or _as_call(node)[0] in _INTEGERS


def _as_call(node: exp.Expression) -> tuple[str, list[exp.Expression]]:
    """The node as one of the names in functions.py and all its arguments, however it was written."""
    arguments = [value for key in node.arg_types if isinstance(value := node.args.get(key), exp.Expression)]
    is_date_part = isinstance(node, exp.Anonymous) and node.name.lower() in ("date_part", "datepart")
    if isinstance(node, exp.Extract) or (is_date_part and len(node.expressions) == 2):
        part, value = node.expressions or arguments
        name = DATE_PARTS.get(part.name.lower(), part.name.lower())
        return ("timetounix" if name == "epoch" else name if name in _CALENDAR else "unknown"), [value]
    if isinstance(node, exp.Anonymous):  # which functions sqlglot knows depends on its version
        name = DATE_PARTS.get(node.name.lower(), node.name.lower())
        return name if name in _CALENDAR and len(node.expressions) == 1 else "unknown", node.expressions
    if isinstance(node, exp.Log):
        return ("log10", arguments[-1:]) if len(arguments) == 1 or node.name == "10" else ("logarithm", arguments)
    if isinstance(node, exp.Pad):
        return "lpad" if node.args["is_left"] else "rpad", arguments
    if isinstance(node, exp.Round) and len(arguments) == 1:
        arguments.append(exp.Literal.number(0))
    if isinstance(node, exp.Substring) and len(arguments) == 2:
        arguments.append(exp.Literal.number(16_000_000))
    return "unknown" if node.key == "trunc" and len(arguments) > 1 else node.key, arguments


def _enclosed(node: exp.Expression) -> exp.Expression:
    return exp.paren(node) if isinstance(node, exp.Binary | exp.Unary | exp.Predicate) else node.copy()


@cache
def _parsed(definition: str) -> exp.Expression:
    return exp.maybe_parse(definition, dialect="duckdb")


def _refuse(node: exp.Expression) -> NoReturn:
    raise UnsupportedError(f"{node.sql('duckdb'):.80} may give other values there")
