"""Fits that dbt keeps current from run to run."""

import duckdb
import pytest
from leak_cases import OLD_FIT, OLD_SPEC

import sqlte
from dbt_package.cases import assert_same_rows
from dbt_package.projects import SALES, literal, model

pytestmark = pytest.mark.dbt

DAYS = ["2027-01-04", "2027-01-05", "2027-01-06"]
CONFIG = "{{ config(materialized='incremental', unique_key='row_id') }}"
PREVIOUS = "previous=this if is_incremental() else none"


def incremental(keys, table="ref('arrived')"):
    return f"{CONFIG}{{{{ sqlte.fit({table}, {keys}, {PREVIOUS}) }}}}"


def run(project, models):
    """Runs each of `models`, a mapping from a name to its text."""
    with project.adding({f"models/running/{name}.sql": text for name, text in models.items()}):
        return project.dbt("run", "-s", "running")


def test_what_would_spoil_an_incremental_fit_is_refused(duckdb_project):
    sound = incremental("spec=var('price_spec')", "ref('sales')")
    models = {
        "appends": sound.replace(", unique_key='row_id'", ""),
        "forgets": sound.replace("this if is_incremental() else ", ""),
        "gains_a_column": incremental("spec=var('price_spec'), features=['make']", "ref('sales')"),
        "gains_a_pair": incremental("spec=var('price_spec'), features=['make', 'body_style']", "ref('sales')"),
    }
    assert {node.status for node in run(duckdb_project, models).values()} == {"success"}
    results = run(duckdb_project, models | {"gains_a_column": sound, "gains_a_pair": sound})
    assert "Set unique_key='row_id'" in results["appends"].message
    assert "needs `previous=this" in results["forgets"].message
    assert "The feature 'body_style' was added to the spec" in results["gains_a_column"].message
    assert "The feature 'make_body_style' was added to the spec" in results["gains_a_pair"].message


def test_a_fit_of_version_1_is_read_and_updated(duckdb_project):
    """Its spec is one that a new fit would be refused for."""
    with duckdb.connect(duckdb_project.folder / "car_prices.duckdb") as connection:
        connection.execute("CREATE TABLE old_fit AS FROM read_parquet(?)", [str(OLD_FIT)])
    spec = f"spec={literal(OLD_SPEC)}"
    models = {
        "later_sales": f"select * from {{{{ ref('sales') }}}} where sold_on > date '{DAYS[0]}'",
        "with_old_fit": model(f"sqlte.transform(ref('sales'), 'old_fit', {spec})"),
    }
    assert run(duckdb_project, models)["with_old_fit"].status == "success"
    assert_same_rows(duckdb_project.read("with_old_fit"), sqlte.load(OLD_FIT).transform(SALES))

    models["old_fit"] = incremental(spec, "ref('later_sales')")
    models["with_old_fit"] = model(f"sqlte.transform(ref('sales'), ref('old_fit'), {spec})")
    assert {node.status for node in run(duckdb_project, models).values()} == {"success"}
    derived = SALES.assign(dear=SALES.price > 20000, band=(SALES.price + 5000) // 10000)
    expected = sqlte.fit(derived, OLD_SPEC, derive={}).transform(derived).drop(columns=["dear", "band"])
    assert_same_rows(duckdb_project.read("with_old_fit"), expected)
