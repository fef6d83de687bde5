"""Every engine suggests, tunes and reports as DuckDB does."""

import pandas as pd
import pytest
from analysis.test_suggest import groupings, shop
from analysis.test_tune import table

import sqlte

FEATURES = ["a", {"by": ["a", "b"], "name": "a name that is longer than the 63 bytes that PostgreSQL can keep"}]


@pytest.mark.parametrize("keys", [{"holdout": "split", "key": "id"}, {"time": "t", "gap": 2, "method": "gaussian"}])
def test_tune(database, keys):
    spec = {"target": ["y", "price"], "features": FEATURES, **keys}
    assert sqlte.tune(database.load(table()), spec, db=database.db) == sqlte.tune(table(), spec)


def test_report(database):
    spec = {"target": ["y", "price"], "features": FEATURES, "key": "id", "weight": "w", "m": 3}
    new = table(seed=1).replace({"b": {4: 99}})
    there = sqlte.report(database.load(table()), spec, apply=database.load(new), db=database.db)
    pd.testing.assert_frame_equal(there.table, sqlte.report(table(), spec, apply=new).table, rtol=1e-9)


def test_suggest(database):
    data = shop(1500)
    table_name = database.load(data)
    spec = sqlte.suggest(table_name, target="y", db=database.db)
    assert {"city", ("channel", "plan"), "size_bin", "sold_hour"} <= groupings(spec)
    there = sqlte.report(table_name, spec, db=database.db).table
    pd.testing.assert_frame_equal(there, sqlte.report(data, spec).table, rtol=1e-6)
    assert spec.get("key") == "id"
