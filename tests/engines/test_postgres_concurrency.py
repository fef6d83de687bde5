"""A job on PostgreSQL beside other sessions: a reload, another update, and the end of its connection."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pandas as pd
import pytest

import sqlte

from .databases import new_name

pytestmark = pytest.mark.warehouse

ROWS = pd.DataFrame({"id": range(20), "c": list("abcab") * 4, "y": [row**2 % 7 for row in range(20)]})
SPEC = {"target": "y", "features": ["c"], "m": 1, "key": "id"}


@contextmanager
def held_up(postgres, statement, job):
    """Yields the future of a job that is waiting for the locks of `statement`, which commits on leaving."""
    import sqlalchemy as sa

    with ThreadPoolExecutor() as pool, sa.create_engine(postgres.db, poolclass=sa.NullPool).begin() as other:
        other.exec_driver_sql(statement)
        future = pool.submit(job)
        while postgres.query("SELECT 1 FROM pg_locks WHERE NOT granted").empty:
            assert not future.done(), future.result()
            time.sleep(0.02)
        yield future


def reload(table):
    return f"CREATE TEMP TABLE new AS TABLE {table}; TRUNCATE {table}; INSERT INTO {table} TABLE new"


def rows_in(postgres, fit):
    model = sqlte.load(fit, db=postgres.db)
    return model.table("c")["n"].sum(), model.batches


@pytest.mark.parametrize("job", ["update", "transform", "apply", "view"])
def test_a_job_that_waits_for_a_reload_sees_its_rows(postgres, job):
    train, new, fit, into, view = postgres.load(ROWS), postgres.load(ROWS), new_name(), new_name(), new_name()
    postgres.query(f"CREATE VIEW {view} AS TABLE {new}")
    model = sqlte.fit(train, SPEC, db=postgres.db, into=fit)
    jobs = {
        "update": lambda: model.update(new, "new", into=fit, replace=True).table("c")["n"].sum() - len(ROWS),
        "transform": lambda: model.transform(new, into=into),
        "apply": lambda: sqlte.encode(train, SPEC, apply=new, db=postgres.db, into=into),
        "view": lambda: model.transform(view, into=into),
    }
    with held_up(postgres, reload(new), jobs[job]) as future:
        pass
    assert future.result() == len(ROWS)


def test_a_fit_that_is_replaced_under_a_job_is_not_taken_for_broken(postgres):
    table, fit = postgres.load(ROWS), new_name()
    model = sqlte.fit(table, SPEC, db=postgres.db, into=fit)
    swap = f"CREATE TABLE {fit}_new AS TABLE {fit}; DROP TABLE {fit}; ALTER TABLE {fit}_new RENAME TO {fit}"
    with held_up(postgres, swap, lambda: model.transform(table)) as future:
        pass
    assert len(future.result()) == len(ROWS)


def test_the_loser_of_two_updates_is_told_to_retry(postgres):
    table, slow, fit = postgres.load(ROWS), new_name(), new_name()
    postgres.query(f"CREATE VIEW {slow} AS SELECT * FROM {table} WHERE pg_advisory_xact_lock(1) IS NOT NULL")
    model = sqlte.fit(table, SPEC, db=postgres.db, into=fit)

    def update(data, batch):
        return model.update(data, batch, into=fit, replace=True)

    with held_up(postgres, "SELECT pg_advisory_xact_lock(1)", lambda: update(slow, "first")) as winner:
        with pytest.raises(sqlte.SqlteError, match=r"Another job is updating.*Retry"):
            update(table, "second")
        assert len(model.transform(table)) == len(ROWS)
    winner.result()
    assert rows_in(postgres, fit) == (40, ["first"])
    update(table, "second")
    assert rows_in(postgres, fit) == (60, ["first", "second"])


@pytest.mark.parametrize("moment", ["LOCK TABLE {table}", "SELECT pg_advisory_xact_lock(2)"])
def test_a_lost_connection_is_named_and_leaves_the_pool_usable(postgres, moment):
    import sqlalchemy as sa

    table, slow, into = postgres.load(ROWS), new_name(), new_name()
    postgres.query(f"CREATE VIEW {slow} AS SELECT * FROM {table} WHERE pg_advisory_xact_lock(2) IS NOT NULL")
    pooled = sa.create_engine(postgres.db, pool_size=1)

    def job():
        return sqlte.encode(slow, SPEC, db=pooled, into=into)

    with held_up(postgres, moment.format(table=table), job) as future:
        postgres.query("SELECT pg_terminate_backend(pid, 60000) FROM pg_locks WHERE NOT granted")
    with pytest.raises(sqlte.SqlteError, match=r"^The connection to postgres was lost: .*terminating connection"):
        future.result()
    assert job() == len(ROWS)
    pooled.dispose()
