"""`//` means the same in dbt as in Python, so each can use the other's fit."""

import pytest

import sqlte
from dbt_package.projects import model

pytestmark = pytest.mark.dbt

SPEC = {"target": "y", "derive": {"z": "'k' || -1 * x // 1e+1 -- tens"}, "features": ["z"], "m": 0}
ROWS = "select x::double as x, y from (values (15, 1), (19, 3), (25, 9)) as given(x, y)"


def test_a_quotient_of_floats_is_whole(duckdb_project):
    project, db = duckdb_project, str(duckdb_project.folder / "car_prices.duckdb")
    files = {
        "models/ages.sql": "{{ config(materialized='table') }} " + ROWS,
        "models/ages_fit.sql": "{{ config(materialized='table') }} " + model(f"sqlte.fit(ref('ages'), spec={SPEC!r})"),
        "models/ages_encoded.sql": model(f"sqlte.transform(ref('ages'), 'python_fit', spec={SPEC!r})"),
    }
    with project.adding(files):
        project.succeed("run", "-s", "ages", "ages_fit")
        sqlte.fit("ages", SPEC, db=db, into="python_fit")
        project.succeed("run", "-s", "ages_encoded")
    assert project.query("SELECT te_z FROM ages_encoded ORDER BY x")["te_z"].tolist() == [2, 2, 9]
    assert sqlte.load("ages_fit", db=db).transform("ages", db=db)["te_z"].tolist() == [2, 2, 9]
