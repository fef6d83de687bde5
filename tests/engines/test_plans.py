"""What a query costs, by the engine's own EXPLAIN under its default settings."""

import re

import pandas as pd
import pytest

import sqlte

from .databases import new_name

ROWS = pd.DataFrame({"a": [1, 2, None] * 40, "b": list("xyz") * 40, "c": list("uv") * 60, "y": range(120)})
FEW, MANY = {"features": ["a"], "folds": 2}, {"features": ["a", "b", "c", ["a", "b"]], "folds": 7}
SCAN = {
    "postgres": r"Seq Scan on {}\b",
    "spark": r"FileScan parquet \S*{}\b",
    "clickhouse": r"ReadFromMergeTree \(\w+.{}\b",
    "trino": r"\[table = memory:{}\b",
}
# An outer join on a key, and one without.
JOINS = {
    "postgres": (r"(Hash|Merge) Cond: .*hash_record", r"Nested Loop Left Join"),
    "spark": (r"(Hash|SortMerge)Join .*LeftOuter", r"NestedLoopJoin .*LeftOuter"),
    "clickhouse": (r"Type: (left|right) .*HashJoin", r"Type: (left|right) (?!.*HashJoin)"),
    "trino": (r"(Left|Right)Join\[criteria = \(", r"(Left|Right)Join\[(?!criteria)"),
}


@pytest.fixture
def table(database):
    """A real table, so that its scans show."""
    name, source = new_name(), database.load(ROWS)
    storage = "ENGINE = MergeTree ORDER BY ()" if database.dialect == "clickhouse" else ""
    database.query(f"CREATE TABLE {name} {storage} AS SELECT * FROM {source}")
    return name


def plan(database, table, keys, **options):
    return database.plan(sqlte.render(table, keys, target="y", m=1, dialect=database.dialect, **options))


def scans(database, table, keys, **options):
    name = table
    if database.dialect == "trino":  # its plans show a table's number
        name = re.search(r"table = memory:(\d+)", database.plan(f"SELECT * FROM {table}"))[1]
    return len(re.findall(SCAN[database.dialect].format(name), plan(database, table, keys, **options)))


@pytest.mark.parametrize("step", ["encode", "fit"])
def test_scans_grow_with_the_features_and_not_with_the_folds(database, table, step):
    few, more_folds, many = (
        scans(database, table, keys, key="id", step=step) for keys in (FEW, FEW | {"folds": 7}, MANY)
    )
    assert 0 < few == more_folds <= many <= (2 if database.dialect == "postgres" else 2 * len(MANY["features"]) + 6)


def test_a_transform_scans_once(database, table):
    """ClickHouse's plan also shows the look at the columns' types, which asks for no row."""
    sqlte.fit(table, MANY, target="y", m=1, db=database.db, into=(fit := new_name()))
    assert scans(database, table, MANY, step="transform", model=fit) == 1 + (database.dialect == "clickhouse")


@pytest.mark.parametrize("case", ["kfold", "time", "transform"])
def test_rows_meet_their_groups_on_a_key(database, table, case):
    keys = {"features": ["a", ["a", "b"]]} | ({"time": "id", "gap": 2} if case == "time" else {"key": "id"})
    options = {}
    if case == "transform":
        options = {"step": "transform", "model": new_name()}
        sqlte.fit(table, keys, target="y", m=1, db=database.db, into=options["model"])
    text = plan(database, table, keys, **options)
    keyed, looped = JOINS[database.dialect]
    assert len(re.findall(keyed, text)) >= 2
    assert case == "transform" or not re.search(looped, text)  # a transform joins tables of no rows, for their types


@pytest.mark.trino
def test_trino_spreads_the_rows_over_more_workers_than_folds(trino):
    sql = sqlte.render(trino.load(ROWS), target="y", features=["a", "b"], key="id", dialect="trino")
    fragments = trino.plan(f"(TYPE DISTRIBUTED) {sql}").split("Fragment ")
    joined_rows = [text for text in fragments if re.search(r"Output layout: .*\bid\b.*\n.*partitioning: HASH", text)]
    assert joined_rows
    assert not [text for text in joined_rows if re.search(r"partitioning: HASH \[\w+\]", text)]


@pytest.mark.trino
@pytest.mark.parametrize(
    ("count", "keys"),
    [
        (12, {"key": "id", "classes": [1, 2]}),
        (8, {"key": "id", "target": ["y", "z"]}),
        (10, {"time": "id", "window": [2, 5], "weight": "z", "m": None, "method": "gaussian"}),
    ],
)
def test_costly_features_stay_within_the_stages_of_trino(trino, count, keys):
    table = trino.load({f"c{number}": [1] for number in range(12)} | {"y": [1], "z": [1]})
    spec = {"target": "y", "features": [f"c{number}" for number in range(count)], "m": 1} | keys
    stages = trino.plan(f"(TYPE DISTRIBUTED) {sqlte.render(table, spec, dialect='trino')}").count("Fragment ")
    assert 0 < stages <= 150


@pytest.mark.warehouse
@pytest.mark.parametrize("keys", [{"key": "id"}, {"time": "id"}, {"time": "id", "gap": 5, "window": 50}])
def test_postgres_compares_no_row_with_every_group(postgres, keys):
    table = new_name()
    postgres.query(
        f"CREATE TABLE {table} AS SELECT id, id % 3 AS a, id % 1009 AS b, id % 499 AS c, id % 7 AS y "
        f"FROM generate_series(1, 3000) AS id; ANALYZE {table}"
    )
    sql = sqlte.render(table, keys, target="y", features=["a", "b", ["a", "b"], ["a", "c"]], m=1, dialect="postgres")
    discarded = re.findall(r"Rows Removed by Join Filter: (\d+)", postgres.plan(f"ANALYZE {sql}"))
    assert sum(map(int, discarded)) < 20 * 3000
