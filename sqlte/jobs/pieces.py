"""Runs a job with many features on DuckDB a few at a time: planning time grows with the square of their number."""

from collections.abc import Callable
from typing import Any

from sqlte.compiler.macros import macros
from sqlte.engines.base import Engine
from sqlte.engines.duck import DuckDB
from sqlte.quoting import identifier

Table = dict[str, Any]
Options = dict[str, Any]

_MOST_AT_ONCE = 24
_PIECE = 12


def rows_in_pieces(engine: Engine, plan: dict[str, Any], table: Table, render: Callable[[Table, Options], str]) -> str:
    """The query that adds columns to the rows of `table`, given how to `render` it with further options."""
    if not isinstance(engine, DuckDB) or len(plan["features"]) <= _MOST_AT_ONCE:
        return render(table, {})
    if not table["position"]:
        numbered, _ = engine.store(f"SELECT *, {plan['dialect']['position']} AS sqlte_row FROM {table['sql']}")
        table = {"shown": ["source.* EXCLUDE (sqlte_row)"], **table, "sql": numbered, "position": "sqlte_row"}
    narrow = table | {"shown": ["source.sqlte_row"], "ordered": False}
    side_by_side = {"run_length": None}  # to be joined, a piece needs a column for each feature
    pieces = [engine.store(render(narrow, options | side_by_side))[0] for options in _pieces(plan)]
    columns = ", ".join(table["shown"] + [f"{piece}.* EXCLUDE (sqlte_row)" for piece in pieces])
    joins = " ".join(f"JOIN {piece} ON {piece}.sqlte_row = source.sqlte_row" for piece in pieces)
    order = " ORDER BY source.sqlte_row" if table["ordered"] else ""
    return f"SELECT {columns} FROM {table['sql']} AS source {joins}{order}"


def fit_in_pieces(engine: Engine, plan: dict[str, Any], render: Callable[[Options], str]) -> str:
    if not isinstance(engine, DuckDB) or len(plan["features"]) <= _MOST_AT_ONCE:
        return render({})
    pieces = [f"SELECT * FROM {engine.store(render(options))[0]}" for options in _pieces(plan)]
    columns = ", ".join(map(identifier, macros.empty_fit_row(plan)))
    return f"SELECT {columns} FROM ({' UNION ALL BY NAME '.join(pieces)})"


def _pieces(plan: dict[str, Any]) -> list[Options]:
    return [{"only": [start, start + _PIECE]} for start in range(0, len(plan["features"]), _PIECE)]
