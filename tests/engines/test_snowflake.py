"""sqlte's side of Snowflake, against fakesnow. That runs on DuckDB, so it says little of what Snowflake's SQL means."""

import pandas as pd
import pyarrow as pa
import pytest
import reference
import servers

import sqlte
from sqlte.engines.driver_types import sql_type

from .databases import AlchemyDatabase, as_arrow, by_id, new_name
from .test_drivers import ROWS, SPEC, TYPED, round_trip
from .test_failures import FAULTS, faulty
from .test_numbers import WORKED

pytestmark = pytest.mark.fakesnow


@pytest.fixture(scope="module")
def snowflake():
    servers.require_packages("fakesnow")
    import sqlalchemy as sa
    from fakesnow.instance import FakeSnow

    fake = FakeSnow()
    engine = sa.create_engine("snowflake://", creator=lambda: fake.connect(database="shop", schema="sales"))
    return AlchemyDatabase(engine, "snowflake", engine.execution_options(isolation_level="AUTOCOMMIT"))


def load(snowflake, rows):
    """With names in upper case, as most tables there have them."""
    rows, name = as_arrow(rows), new_name()
    if "id" not in rows.column_names:
        rows = rows.add_column(0, "id", pa.array(range(len(rows)), pa.int64()))
    texts = [column.cast(pa.string()) for column in rows.columns]
    types = [sql_type(type_, "snowflake") for type_ in rows.schema.types]
    columns = ", ".join(f'"{own.upper()}" {type_}' for own, type_ in zip(rows.column_names, types, strict=True))
    snowflake.query(f"CREATE TABLE {name} ({columns})")
    marks = ", ".join([f"({', '.join(['%s'] * len(types))})"] * len(rows))
    cells = [cell.as_py() for row in zip(*texts, strict=True) for cell in row]
    snowflake.query(f"INSERT INTO {name} VALUES {marks}", cells)
    return name


def lower(frame):
    return by_id(frame.rename(columns=str.lower))


@pytest.mark.parametrize("case", WORKED, ids=lambda case: case["name"])
def test_worked_example(snowflake, case):
    apply = case.get("apply") and load(snowflake, case["apply"])
    result = sqlte.encode(load(snowflake, case["rows"]), case["spec"], apply=apply, db=snowflake.db)
    reference.assert_close(lower(result), pd.DataFrame(case["expected"]).rename(columns=str.lower))


@pytest.mark.parametrize("fault", FAULTS)
def test_the_query_itself_refuses_bad_data(snowflake, fault):
    rows, spec = faulty(fault)
    with pytest.raises(sqlte.SqlteError, match=f"(?i)^[^\n]{{0,40}}{fault}"):
        sqlte.encode(load(snowflake, rows), spec, db=snowflake.db, into=new_name())


def test_a_fit_arrives_whole(snowflake):
    assert round_trip(snowflake.db, TYPED).rename_columns(TYPED.column_names).to_pylist() == TYPED.to_pylist()


def test_fit_update_and_transform(snowflake):
    table, fit, into, db = load(snowflake, ROWS), new_name(), new_name(), snowflake.db
    sqlte.fit(ROWS[:10], SPEC).update(load(snowflake, ROWS[10:15]), "first", db=db, into=fit)
    model = sqlte.load(fit, db=db).update(load(snowflake, ROWS[15:]), "second", into=fit, replace=True)
    assert (model.batches, model.transform(table, into=into)) == (["first", "second"], len(ROWS))
    expected = reference.encode(ROWS, SPEC, ROWS)
    reference.assert_close(lower(snowflake.query(f"SELECT id, te_c FROM {into}")), expected)
    reference.assert_close(model.transform(ROWS), expected)
    with pytest.raises(sqlte.SqlteError, match=r"already exists(?s:.*)--replace"):
        model.transform(table, into=into)
