"""BigQuery's language, as Google's analyser and reference implementation, ZetaSQL, run it."""

import json

import pandas as pd
import pyarrow as pa

from sqlte.compiler.column_types import kind_of

from .databases import Database, new_name

TYPES = {
    "null": "STRING",
    "text": "STRING",
    "boolean": "BOOL",
    "date": "DATE",
    "timestamp": "DATETIME",
    "zoned timestamp": "TIMESTAMP",
}


class Zeta(Database):
    """It stores nothing, so each table is a CTE in front of the queries that name it."""

    def __init__(self):
        from zetasql import api, core, types

        super().__init__(None, "bigquery")
        language = types.LanguageOptions.maximum_features()
        language.product_mode = types.ProductMode.PRODUCT_EXTERNAL
        functions = types.ZetaSQLBuiltinFunctionOptions(language_options=language)
        self._context = {
            "options": types.AnalyzerOptions(language_options=language, default_timezone="UTC"),
            "simple_catalog": api.CatalogBuilder("empty").with_builtin_functions(functions).build(),
        }
        self._service, self._tables = core.ZetaSqlLocalService.get_instance(), {}

    def store(self, name, rows):
        structs = [
            ", ".join(f"{literal(row[field.name], field.type)} AS {quoted(field.name)}" for field in rows.schema)
            for row in rows.to_pylist()
        ]
        self._tables[name] = f"SELECT * FROM UNNEST([{', '.join(f'STRUCT({struct})' for struct in structs)}])"

    def keep(self, sql):
        self._tables[name := new_name()] = self._with_tables(sql)
        return name

    def query(self, sql):
        whole = f"SELECT TO_JSON_STRING(result) FROM ({self._with_tables(sql)}) AS result"
        rows = self._service.evaluate_query(sql=whole, **self._context).content.table_data.row
        return pd.DataFrame([json.loads(row.cell[0].string_value) for row in rows])

    def _with_tables(self, sql):
        used = [
            f"{name} AS ({body})" for name, body in self._tables.items() if f"`{name}`" in sql or f" {name} " in sql
        ]
        return f"WITH {', '.join(used)} SELECT * FROM ({sql})" if used else sql


def literal(value, type_):
    name = TYPES.get(kind_of(type_), "INT64" if pa.types.is_integer(type_) else "FLOAT64")
    return f"CAST({'NULL' if value is None else json.dumps(str(value), ensure_ascii=False)} AS {name})"


def quoted(name):
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"
