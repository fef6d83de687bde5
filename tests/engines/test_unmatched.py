"""The warning when no new row is in any group of a feature, on warehouses."""

import re

import pytest

import sqlte

from .databases import new_name

ROWS = {"town": ["Oslo", "Bonn", None], "size": [1, 2, 3], "y": [1.0, 0.0, 1.0]}
NEW = {"town": ["oslo", None], "size": [7.0, 8.0]}
SPEC = {"target": "y", "features": ["town", "size", ["town", "size"]], "m": 1, "holdout": "none"}


@pytest.mark.warehouse
@pytest.mark.parametrize("engine", ["postgres", "clickhouse"])
def test_features_that_match_nothing_are_named(engine, request, caplog):
    database = request.getfixturevalue(engine)
    rows, new = database.load(ROWS), database.load(NEW)
    sqlte.encode(rows, SPEC, apply=new, db=database.db, into=new_name())
    sqlte.fit(rows, SPEC, db=database.db, into=new_name()).transform(new, into=new_name())
    assert re.findall(r"any group of the feature '(\w+)'", caplog.text) == ["size", "town_size"] * 2
