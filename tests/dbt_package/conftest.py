import subprocess
from contextlib import ExitStack

import pytest

from dbt_package.cases import case_models
from dbt_package.projects import ROOT, Dbt1, Dbt2, example

SETUPS = {
    "dbt1-duckdb": (Dbt1, "duckdb"),
    "dbt2-duckdb": (Dbt2, "duckdb"),
    "dbt1-postgres": (Dbt1, "postgres"),
    "dbt1-spark": (Dbt1, "spark"),
}


@pytest.fixture(scope="package")
def git_url(tmp_path_factory):
    """A repository with all files of the work tree, committed or not, on the branch `tested`."""
    folder = tmp_path_factory.mktemp("repository")
    git = ["git", f"--git-dir={folder}", f"--work-tree={ROOT}", "-c", "user.name=test", "-c", "user.email=test"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"], ["branch", "tested"]):
        subprocess.run(git + command, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    return folder.as_uri()


@pytest.fixture(scope="package")
def built(git_url, tmp_path_factory):
    """Gives the example, with a model for each case, after `dbt build`. Each setup is built once."""
    projects = {}

    def build(setup):
        if setup not in projects:
            runner, adapter = SETUPS[setup]
            project = stack.enter_context(example(runner, adapter, git_url, tmp_path_factory.mktemp(setup) / "project"))
            project.write(case_models(adapter))
            project.succeed("build", "--warn-error")
            projects[setup] = project
        return projects[setup]

    with ExitStack() as stack:
        yield build


@pytest.fixture(params=SETUPS)
def project(request, built):
    return built(request.param)


@pytest.fixture(params=["dbt1-duckdb", "dbt2-duckdb"])
def duckdb_project(request, built):
    return built(request.param)


@pytest.fixture(params=["dbt1-duckdb", "dbt2-duckdb", "dbt1-postgres"])
def merging_project(request, built):
    """Spark cannot merge into plain Parquet."""
    return built(request.param)
