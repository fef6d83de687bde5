"""Each engine as a test sees it: tables go in and rows come out by the engine's own means, not sqlte's."""

import io
import itertools
import tempfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

import sqlte

_numbers = itertools.count()


def new_name():
    return f"table_{next(_numbers)}"


def as_arrow(rows):
    return rows if isinstance(rows, pa.Table) else pa.Table.from_pandas(pd.DataFrame(rows), preserve_index=False)


def by_id(frame):
    frame = frame if isinstance(frame, pd.DataFrame) else frame.toArrow().to_pandas()
    return frame.set_index("id", drop=False).rename_axis(None).sort_index()


class Database:
    def __init__(self, db, dialect):
        self.db, self.dialect = db, dialect

    def load(self, rows):
        """Makes a table of `rows`, with an `id` unless they have one, and returns its name."""
        rows, name = as_arrow(rows), new_name()
        if "id" not in rows.column_names:
            rows = rows.add_column(0, "id", pa.array(range(len(rows)), pa.int64()))
        self.store(name, rows)
        return name

    def encode(self, rows, spec=None, apply=None, **keys):
        apply = None if apply is None else self.load(apply)
        return by_id(sqlte.encode(self.load(rows), spec, apply=apply, db=self.db, **keys))

    def read(self, table):
        return by_id(self.query(f"SELECT * FROM {table}"))

    def plan(self, sql):
        return "\n".join(self.query(f"EXPLAIN {sql}").iloc[:, 0])

    def tables(self):
        return set(self.query("SHOW TABLES").iloc[:, 1 if self.dialect == "spark" else 0])


class AlchemyDatabase(Database):
    def __init__(self, url, dialect, engine=None):
        import sqlalchemy as sa

        super().__init__(url, dialect)
        self.engine = engine or sa.create_engine(url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT")

    def store(self, name, rows):
        from sqlte.engines.driver_types import sql_type

        types = {field.name: sql_type(field.type, self.dialect) for field in rows.schema}
        columns = ", ".join(f"{quoted(own)} {type_}" for own, type_ in types.items())
        self.query(f"CREATE TABLE {name} ({columns})")
        mark = "?" if self.dialect == "trino" else "%s"
        values = ", ".join([f"({', '.join([mark] * len(types))})"] * len(rows))
        if values:
            self.query(f"INSERT INTO {name} VALUES {values}", [v for row in rows.to_pylist() for v in row.values()])

    def query(self, sql, values=None):
        with self.engine.connect() as connection:
            cursor = connection.connection.cursor()
            cursor.execute(sql, values)
            return cursor.description and pd.DataFrame(cursor.fetchall(), columns=[c[0] for c in cursor.description])

    def tables(self):
        import sqlalchemy as sa

        return set(sa.inspect(self.engine).get_table_names())


class SparkDatabase(Database):
    def store(self, name, rows):
        self.frame(rows).createTempView(name)

    def frame(self, rows):
        from pyspark.sql.pandas.types import from_arrow_schema

        rows = as_arrow(rows)
        return self.db.createDataFrame(rows, from_arrow_schema(rows.schema, prefer_timestamp_ntz=True)).coalesce(1)

    def query(self, sql):
        return self.db.sql(sql).toArrow().to_pandas()


class ClickHouseDatabase(Database):
    """As in most real tables, a column is Nullable only if it has a NULL."""

    def __init__(self, db, dialect, session=None):
        super().__init__(db, dialect)
        self.session = session or db

    def store(self, name, rows):
        schema = pa.schema(field.with_nullable(rows[field.name].null_count > 0) for field in rows.schema)
        with tempfile.NamedTemporaryFile() as file:
            pq.write_table(rows.cast(schema), file.name)
            self.session.query(
                f"CREATE TABLE {name} ENGINE = MergeTree ORDER BY () AS SELECT * FROM file('{file.name}', Parquet) "
                "SETTINGS schema_inference_make_columns_nullable = 'auto'"
            )

    def query(self, sql):
        result = self.session.query(sql, "Parquet").bytes()
        return pd.read_parquet(io.BytesIO(result)) if result else None


def quoted(name):
    return '"' + name.replace('"', '""') + '"'
