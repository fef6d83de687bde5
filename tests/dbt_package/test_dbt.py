"""The dbt package under real dbt: the example project, installed from a git URL, with more models added to it."""

import json
import multiprocessing
import os
import re
import shutil
import subprocess
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import servers
import yaml
from click.testing import CliRunner

import sqlte
from sqlte.cli import main
from sqlte.compiler.macros import macros

pytestmark = pytest.mark.dbt

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "dbt_package" / "example"
README = (ROOT / "dbt_package" / "README.md").read_text(encoding="utf-8")
SALES, LISTINGS = (
    pd.read_csv(EXAMPLE / f"seeds/{name}.csv", parse_dates=["sold_on"]) for name in ("sales", "listings")
)
SPEC = yaml.safe_load((EXAMPLE / "dbt_project.yml").read_text())["vars"]["price_spec"]

# Keys that override SPEC.
CASES = {
    "auto": {"stats": ["mean", "count", "variance", "precision"]},
    "gaussian": {"derive": {"y": 'LN(1 + "price")'}, "target": "y", "prior_precision": 10, "holdout": "none"},
    "sigmoid": {"midpoint": 3, "weight": "units", "fold": "id", "folds": 3, "prefix": "Smooth ", "keep": ["id"]},
    "woe": {"target": "returned", "method": "woe", "holdout": "split", "fraction": 0.5},
    "targets": {"target": ["price", "returned"], "features": [{"by": "dealer", "prior": ["make"]}, "make"], "m": 2},
    "classes": {"target": "financed", "classes": ["lease", "loan"], "features": ["make"], "m": 2},
    "time": {"time": "sold_on", "gap": "1d", "window": "12h", "as_of": "2027-01-06", "m": 2, "weight": "units"},
}
STEPS = {
    "encode": "sqlte.encode(ref('sales'), {keys})",
    "apply": "sqlte.encode(ref('sales'), apply=ref('listings'), {keys})",
    "fit": "sqlte.fit(ref('sales'), {keys})",
    "transform": "sqlte.transform(ref('listings'), ref('{case}_fit'), {keys})",
}
# Spark takes seconds over each query.
ON_SPARK = {("classes", "encode"), ("time", "encode")}

BAD_SPECS = {
    "unknown_key": {"featurs": ["make"]},
    "null_holdout": {"holdout": None},
    "negative": {"m": -1},
    "two_methods": {"m": 1, "midpoint": 2},
    "cycle": {"features": [{"by": "make", "prior": "dealer"}, {"by": "dealer", "prior": "make"}]},
    "auto_in_time": {"time": "sold_on"},
    "leak": {"features": ["price"]},
    "derived_leak": {"derive": {"dear": "Price > 20000"}, "features": ["dear"]},
    "unknown_dialect": {"dialect": "oracle"},
}
BAD_CALLS = {
    "text_target": ("sqlte.fit(ref('sales'), spec=var('price_spec'), target='financed')", "is text. Name the values"),
    "undefined_table": ("sqlte.encode(ref('sales'), spec=var('price_spec'), apply=listings)", "`apply` takes a ref()"),
    "spec_file": ("sqlte.encode(ref('sales'), spec='spec.yml')", "Put the spec under `vars`"),
    "other_spec": ("sqlte.transform(ref('listings'), ref('price_fit'), var('price_spec'), m=1)", "another spec"),
    "bad_data": ("sqlte.encode(ref('sales'), var('price_spec'), method='woe')", "woe needs a target of 0 or 1"),
}


def arguments(keys):
    return ", ".join(["spec=var('price_spec')", *(f"{key}={value!r}" for key, value in keys.items())])


def model(call, materialized="table"):
    return f"{{{{ config(materialized='{materialized}') }}}}{{{{ {call} }}}}"


def enter(folder):
    """dbt gets a process of its own: it changes global state, and Spark litters the working directory."""
    os.chdir(folder)
    os.environ.update(DO_NOT_TRACK="1", DBT_SEND_ANONYMOUS_USAGE_STATS="false", DBT_VERSION_CHECK="false")
    os.environ.update(DBT_PROFILES_DIR=str(folder), SPARK_LOCAL_IP=servers.LOOPBACK)


def invoke(*command):
    from dbt.cli.main import dbtRunner

    run = dbtRunner().invoke(list(command))
    assert run.exception is None, str(run.exception)
    return {
        result.node.name: SimpleNamespace(
            status=str(result.status),
            message=" ".join(str(result.message).split()),
            relation=result.node.relation_name,
            sql=getattr(result.node, "compiled_code", None),
        )
        for result in getattr(run.result, "results", [])
    }


def query(adapter_type, sql):
    from dbt.adapters.factory import get_adapter_by_type

    adapter = get_adapter_by_type(adapter_type)
    with adapter.connection_named("query"):
        _, table = adapter.execute(sql, fetch=True)
    return pd.DataFrame([tuple(row) for row in table], columns=table.column_names)


class Project:
    def __init__(self, folder, adapter, process):
        self.folder, self.adapter, self.process = folder, adapter, process
        self.nodes = {}

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text, encoding="utf-8")

    def dbt(self, *command):
        """The result of each node, by name."""
        results = self.process.submit(invoke, *command).result()
        self.nodes = results | self.nodes
        return results

    def succeed(self, *command):
        results = self.dbt(*command)
        assert not {name: node.message for name, node in results.items() if node.status not in ("success", "pass")}
        return results

    def query(self, sql):
        return self.process.submit(query, self.adapter, sql).result()

    def read(self, name):
        return self.query(f"SELECT * FROM {self.nodes[name].relation}")


@pytest.fixture(scope="module")
def git_url(tmp_path_factory):
    """A repository with all files of the work tree, committed or not, on the branch `tested`."""
    servers.require_packages("dbt")
    folder = tmp_path_factory.mktemp("repository")
    git = ["git", f"--git-dir={folder}", f"--work-tree={ROOT}", "-c", "user.name=test", "-c", "user.email=test"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"], ["branch", "tested"]):
        subprocess.run(git + command, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    return folder.as_uri()


@contextmanager
def profile(adapter, folder):
    servers.require_packages(f"dbt.adapters.{adapter}")
    if adapter == "duckdb":
        yield {"path": str(folder / "car_prices.duckdb"), "keep_open": False}
    elif adapter == "postgres":
        with servers.postgres() as url:
            port = int(re.search(r":(\d+)/", url)[1])
            login = {"user": "postgres", "password": "", "dbname": "postgres"}
            yield {"host": servers.LOOPBACK, "port": port, "schema": "cars", **login}
    else:
        servers.require_packages("pyspark")
        servers.require(shutil.which("java"), "Java")
        settings = {"spark.master": "local[2]", "spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "1"}
        settings |= {"spark.sql.codegen.wholeStage": "false", "spark.sql.adaptive.enabled": "false"}
        settings |= {"spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1"}  # too short a run to repay the JIT
        yield {"method": "session", "host": servers.LOOPBACK, "schema": "cars", "server_side_parameters": settings}


def cases_on(adapter):
    return [(case, step) for case in CASES for step in STEPS if adapter != "spark" or (case, step) in ON_SPARK]


@contextmanager
def built(adapter, git_url, folder):
    """The example, with a model for each case, after `dbt build`."""
    shutil.copytree(EXAMPLE, folder, ignore=shutil.ignore_patterns(*(EXAMPLE / ".gitignore").read_text().split()))
    spawn = multiprocessing.get_context("spawn")
    with profile(adapter, folder) as output, ProcessPoolExecutor(1, spawn, enter, (folder,)) as process:
        project = Project(folder, adapter, process)
        packages = re.search(r"packages:\n[^`]+", README)[0]
        outputs = {"test": {"type": adapter, **output}}
        project.write(
            {
                "packages.yml": re.sub("<.*>", "tested", re.sub("<.*URL>", git_url, packages)),
                "profiles.yml": yaml.dump({"car_prices": {"target": "test", "outputs": outputs}}),
            }
        )
        for case, step in cases_on(adapter):
            call = STEPS[step].format(case=case, keys=arguments(CASES[case]))
            project.write({f"models/cases/{case}_{step}.sql": model(call)})
        for command in (["deps"], ["parse", "--warn-error"], ["build"]):
            project.succeed(*command)
        yield project


@pytest.fixture(scope="module")
def duckdb_project(git_url, tmp_path_factory):
    with built("duckdb", git_url, tmp_path_factory.mktemp("duckdb") / "project") as project:
        yield project


@pytest.fixture(scope="module", params=["duckdb", "postgres", "spark"])
def project(request, git_url, tmp_path_factory):
    if request.param == "duckdb":
        yield request.getfixturevalue("duckdb_project")
        return
    with built(request.param, git_url, tmp_path_factory.mktemp(request.param) / "project") as project:
        yield project


def assert_same_rows(found, expected):
    assert list(found) == list(expected)
    numbers = [column for column in expected if column == "id" or column not in SALES]
    found, expected = (rows[numbers].astype(float).sort_values("id", ignore_index=True) for rows in (found, expected))
    pd.testing.assert_frame_equal(found, expected, rtol=1e-9, atol=1e-12)


def assert_same_fit(found, expected):
    columns = ["row_id", "feature", "by_make", "by_body_style", "n", "total", "ss", "prior", "encoding", "signature"]
    numbers = dict.fromkeys(["n", "total", "ss", "prior", "encoding"], float)
    found, expected = (
        rows[columns].astype(numbers).sort_values("row_id", ignore_index=True) for rows in (found, expected)
    )
    pd.testing.assert_frame_equal(found, expected, rtol=1e-9, atol=1e-12)


def in_python(step, keys):
    if step == "transform":
        return sqlte.fit(SALES, SPEC, **keys).transform(LISTINGS)
    return sqlte.encode(SALES, SPEC, apply=LISTINGS if step == "apply" else None, **keys)


def rendered(project, case, step, dialect):
    sales, listings = project.nodes["sales"].relation, project.nodes["listings"].relation
    spec = SPEC | CASES[case]
    if step == "transform":
        return sqlte.render(listings, spec, dialect=dialect, step=step, model=project.nodes[f"{case}_fit"].relation)
    if step == "apply":
        return sqlte.render(sales, spec, dialect=dialect, apply=listings)
    return sqlte.render(sales, spec, dialect=dialect, step=step)


def test_the_example_equals_python(project):
    large = sqlte.encode(SALES[SALES.units > 1], SPEC, weight="units")
    for name, expected in {
        "sales_encoded": sqlte.encode(SALES, target="price", features=["make", "body_style"], key="id"),
        "sales_as_of_then": sqlte.encode(SALES, target="returned", features=["dealer"], time="sold_on", gap="1d", m=10),
        "large_sales_encoded": large[["id", "te_make_body_style"]],
        "listings_applied": in_python("apply", {"m": 20}),
        "listings_encoded": in_python("transform", {}),
    }.items():
        assert_same_rows(project.read(name), expected)


def test_each_method_and_holdout_equals_python(project):
    for case, step in cases_on(project.adapter):
        if step != "fit":
            assert_same_rows(project.read(f"{case}_{step}"), in_python(step, CASES[case]))


def test_compiled_sql_equals_render(project):
    for case, step in cases_on(project.adapter):
        assert project.nodes[f"{case}_{step}"].sql == rendered(project, case, step, project.adapter)


def test_incremental_runs_equal_one_fit(project):
    """Some makes are NULL, and the last day brings one that is too long for the fit's column."""
    if project.adapter == "spark":  # which cannot merge into plain Parquet
        assert "must replace its rows" in project.dbt("run", "-s", "running_fit")["running_fit"].message
        return
    make = "cast(make as varchar({{ 30 if var('day') | string == '2027-01-06' else 5 }})) as make"
    todays = (EXAMPLE / "models/todays_sales.sql").read_text().replace("*", f"{make}, body_style, price")
    project.write({"models/todays_sales.sql": todays})
    project.succeed("run", "-s", "running_fit", "--full-refresh")
    for day in ["2027-01-05", "2027-01-05", "2027-01-06"]:
        project.succeed("run", "-s", "running_fit", "--vars", f"{{day: {day}}}")
    assert_same_fit(project.read("running_fit"), project.read("price_fit"))


def test_views_ephemeral_models_and_subqueries(project):
    encode = "sqlte.encode(ref('sales'), spec=var('price_spec'), features=['make'], m=2)"
    project.write(
        {
            "models/forms/as_view.sql": model(encode, "view"),
            "models/forms/as_ephemeral.sql": model(encode, "ephemeral"),
            "models/forms/from_ephemeral.sql": "select * from {{ ref('as_ephemeral') }}",
            "models/forms/as_subquery.sql": f"select * from ({{{{ {encode} }}}}) as encoded",
        }
    )
    results = project.succeed("run", "-s", "forms")
    assert len(results) == 3
    for name in results:
        assert_same_rows(project.read(name), in_python("encode", {"features": ["make"], "m": 2}))


def test_empty_builds_the_columns_and_no_rows(project):
    project.write(
        {
            f"models/empty/empty_{step}.sql": model(call.format(case="price", keys=arguments({})))
            for step, call in STEPS.items()
        }
    )
    project.succeed("run", "-s", "empty", "--empty")
    assert project.read("empty_fit").empty
    for step in ["encode", "apply", "transform"]:
        assert_same_rows(project.read(f"empty_{step}"), in_python(step, {}).head(0))


def test_unseen_rate_names_each_feature_past_the_limit(project):
    def unseen_rate(name, config=None, **keys):
        keys = {"fit": "ref('price_fit')", "spec": "var('price_spec')", **keys}
        return {"sqlte.unseen_rate": {"name": name, "arguments": keys, "config": config or {}}}

    tests = [
        unseen_rate("strict", at_most=0),
        unseen_rate("at_the_limit", at_most=0.125),
        unseen_rate("filtered", {"where": "id < 104"}, at_most=0, prefix="other_"),
    ]
    columns = [{"name": "make", "data_tests": [unseen_rate("one_feature")]}]
    seeds = [{"name": "listings", "data_tests": tests, "columns": columns}]
    project.write({"seeds/properties.yml": yaml.dump({"seeds": seeds})})
    results = project.dbt("test", "-s", "listings,test_name:unseen_rate", "--indirect-selection", "eager")

    rates = {}
    for feature in SPEC["features"]:
        by = [feature] if isinstance(feature, str) else feature
        rates["_".join(by)] = (
            LISTINGS.merge(SALES[by].drop_duplicates(), "left", by, indicator="in")["in"].ne("both").mean()
        )
    assert {name: results[name].status for name in results} == {
        "strict": "fail",
        "at_the_limit": "fail",
        "filtered": "pass",
        "one_feature": "fail",
    }
    for name, features in {"strict": rates, "at_the_limit": ["make_body_style"], "one_feature": ["make"]}.items():
        failures = project.query(results[name].sql)
        assert dict(zip(failures.feature, map(float, failures.unseen_rate), strict=True)) == {
            feature: pytest.approx(rates[feature]) for feature in features
        }


def test_dialect_overrides_the_adapter(duckdb_project):
    dialects = list(macros.dialect_names())
    for dialect in dialects:
        keys = arguments({"dialect": dialect})
        calls = [
            f"encode('sales', {keys})",
            f"fit('sales', previous='f', batch=1, {keys})",
            f"transform('new', 'f', {keys})",
        ]
        duckdb_project.write({f"analyses/{dialect}.sql": ";".join(f"{{{{ sqlte.{call} }}}}" for call in calls)})
    results = duckdb_project.succeed("compile", "-s", "resource_type:analysis")
    for dialect in dialects:
        assert results[dialect].sql == ";".join(
            [
                sqlte.render("sales", SPEC, dialect=dialect),
                sqlte.render("sales", SPEC, dialect=dialect, step="fit", model="f", batch="1"),
                sqlte.render("new", SPEC, dialect=dialect, step="transform", model="f"),
            ]
        )


def test_fits_pass_between_dbt_and_the_command_line(duckdb_project):
    project, folder = duckdb_project, duckdb_project.folder
    spec = SPEC | CASES["gaussian"]
    sources = [{"name": "main", "tables": [{"name": "cli_fit"}, {"name": "listings"}]}]
    transform = f"sqlte.transform(source('main', 'listings'), source('main', 'cli_fit'), spec={spec!r})"
    project.write(
        {
            "spec.yml": yaml.dump(spec),
            "models/sources.yml": yaml.dump({"sources": sources}),
            "models/with_cli_fit.sql": model(transform),
        }
    )
    for command in (
        ["fit", "sales", "-s", str(folder / "spec.yml"), "--into", "cli_fit"],
        ["transform", "gaussian_fit", "listings", "--into", "with_dbt_fit"],
    ):
        result = CliRunner().invoke(main, [*command, "--db", str(folder / "car_prices.duckdb")])
        assert result.exit_code == 0, result.output
    project.succeed("run", "-s", "with_cli_fit")
    for name in ["with_cli_fit", "with_dbt_fit"]:
        assert_same_rows(project.query(f"SELECT * FROM {name}"), in_python("transform", CASES["gaussian"]))


def test_mistakes_get_the_words_that_python_uses(duckdb_project):
    mistakes = dict(BAD_CALLS)
    for name, keys in BAD_SPECS.items():
        with pytest.raises(sqlte.SqlteError) as refusal:
            sqlte.render("sales", SPEC, **keys)
        mistakes[name] = (STEPS["encode"].format(keys=arguments(keys)), str(refusal.value))
    duckdb_project.write({f"models/mistakes/{name}.sql": model(call) for name, (call, _) in mistakes.items()})
    results = duckdb_project.dbt("run", "-s", "mistakes")
    for name, (_, words) in mistakes.items():
        assert words in results[name].message
        assert name not in BAD_SPECS or results[name].message.startswith("Compilation Error")


def test_an_incremental_fit_that_would_keep_old_rows_is_refused(duckdb_project):
    sound = (EXAMPLE / "models/running_fit.sql").read_text()
    duckdb_project.write(
        {
            "models/unsound/appends.sql": sound.replace(", unique_key='row_id'", ""),
            "models/unsound/forgets.sql": sound.replace("this if is_incremental() else ", ""),
        }
    )
    duckdb_project.succeed("run", "-s", "unsound")
    results = duckdb_project.dbt("run", "-s", "unsound")
    assert "Set unique_key='row_id'" in results["appends"].message
    assert "needs `previous=this" in results["forgets"].message


def test_macros_of_the_project_and_of_the_package_do_not_meet(duckdb_project):
    own = "".join(f"{{% macro {name}() %}}'own'{{% endmacro %}}\n" for name in ["encode", "select", "quote", "text"])
    call = "sqlte.encode(ref('sales'), var('price_spec'), classes=none, features=['make'] if execute else [])"
    duckdb_project.write(
        {"macros/own.sql": own, "models/both.sql": f"select *, {{{{ encode() }}}} as own from ({{{{ {call} }}}})"}
    )
    duckdb_project.succeed("run", "-s", "both")
    both = duckdb_project.read("both")
    assert set(both.pop("own")) == {"own"}
    assert_same_rows(both, in_python("encode", {"features": ["make"]}))


def test_dbt_docs_describe_every_argument(duckdb_project):
    """dbt itself has matched the names with the signatures, by the example's flag `validate_macro_args`."""
    duckdb_project.succeed("docs", "generate", "--no-compile")
    manifest = json.loads((duckdb_project.folder / "target/manifest.json").read_text(encoding="utf-8"))
    assert not [node for node in manifest["nodes"].values() if node["package_name"] == "sqlte"]
    for name in ["encode", "fit", "transform", "test_unseen_rate"]:
        macro = manifest["macros"][f"macro.sqlte.{name}"]
        assert macro["description"]
        assert {bool(argument["description"]) for argument in macro["arguments"]} == {True}


def test_the_readme_shows_the_example():
    snippets = re.findall(r"```\w+\n(?:--|#) (\S+)\n(.*?)```", README, re.DOTALL)
    assert len(snippets) == len(re.findall("```(?:sql|yaml)", README)) - 1  # `built` runs the one that installs
    for name, snippet in snippets:
        assert snippet in (EXAMPLE / name).read_text()
