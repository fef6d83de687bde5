"""The rendered SQL, kept as fixtures so that a change shows as a diff. SQLTE_UPDATE_FIXTURES=1 rewrites them."""

import os
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
import sqlglot

import sqlte

FIXTURES = Path(__file__).parents[1] / "fixtures"
HIERARCHY = {"features": ["state", ["state", "city"]], "m": 10}
QUERIES = {
    "m_estimate": {"features": ["make"], "m": 5, "holdout": "none"},
    "defaults": {"features": ["make"]},
    "hierarchy_by_key": {**HIERARCHY, "key": "id"},
    "transform": {**HIERARCHY, "step": "transform", "model": "price_fit"},
    "time_with_gap": {"features": ["make"], "m": 5, "time": "sold_at", "gap": "7d"},
}


@pytest.mark.parametrize("name", QUERIES)
def test_the_query_is_as_recorded(name):
    sql, fixture = sqlte.render("sales", target="price", **QUERIES[name]), FIXTURES / f"{name}.sql"
    if os.environ.get("SQLTE_UPDATE_FIXTURES"):
        fixture.write_text(sql + "\n")
    assert sql + "\n" == fixture.read_text()
    assert isinstance(sqlglot.parse_one(sql, "duckdb"), sqlglot.exp.Select)


def test_one_feature_fits_on_a_screen():
    assert len(sqlte.render("sales", target="price", **QUERIES["m_estimate"]).splitlines()) <= 40


def test_a_file_keeps_its_order_and_its_categories(tmp_path):
    path = tmp_path / "it's.csv"
    path.write_text("version,y\n1.10,1\n1.1,5\n1.10,3\n")
    sql = sqlte.render(path, target="y", features=["version"], m=0, holdout="none")
    assert duckdb.sql(sql).fetchall() == [("1.10", 1, 2), ("1.1", 5, 5), ("1.10", 3, 2)]


def test_yaml_names_that_look_like_other_things(tmp_path):
    (tmp_path / "spec.yml").write_text(
        "target: 2017\nfeatures: [no, 010]\nclasses: [yes]\nprior_precision: 1e-3\nkey: id"
    )
    keys = {"target": "2017", "features": ["no", "010"], "classes": ["yes"], "prior_precision": 0.001, "key": "id"}
    assert sqlte.render("t", tmp_path / "spec.yml") == sqlte.render("t", **keys)


def test_rendering_imports_no_engine():
    call = "main('render t -t y -f c'.split(), standalone_mode=False)"
    code = f"import sys; from sqlte.cli import main; {call}; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()[-1].split()
    assert "jinja2" in imported
    assert not {"duckdb", "pandas", "pyarrow", "numpy", "sqlglot"} & set(imported)
