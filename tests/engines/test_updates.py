"""A fit that is a table of the engine, updated where it is."""

import datetime

import pandas as pd
import pytest
import reference

import sqlte

from .databases import new_name

DAYS = [datetime.date(2027, 1, day) for day in (1, 2, 3)]
ROWS = pd.DataFrame({"c": list("aababb"), "day": sorted(DAYS * 2), "y": [1.0, 2, 3, 5, 8, 13]})
SPEC = {"target": "y", "features": ["c"], "m": 1, "time": "day", "half_life": "2d"}


@pytest.mark.warehouse
@pytest.mark.parametrize("engine", ["postgres", "clickhouse"])
def test_a_fit_moves_on_by_the_new_values_of_its_batch_column(engine, request, caplog):
    database = request.getfixturevalue(engine)
    place, source = {"db": database.db, "into": new_name(), "replace": True}, database.load(ROWS)
    model = sqlte.fit(database.load(ROWS[:4]), SPEC, batch_column="day", **place)
    model = model.update(source, batch_column="day", as_of="2027-01-05", **place)
    assert model.batches == list(map(str, DAYS))
    expected = reference.encode(ROWS, SPEC, ROWS.assign(day=datetime.date(2027, 1, 5)))
    model.transform(source, into=(scored := new_name()))
    reference.assert_close(database.read(scored), expected)
    assert "the time 2027-01-01" in caplog.text
    reference.assert_close(model.transform(ROWS[["c"]]), expected)
