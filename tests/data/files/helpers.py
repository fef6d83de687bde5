"""A spec under which a row's encoding is its group's mean, and a small file to try it on."""

import csv
import io

from click.testing import CliRunner

import sqlte
from sqlte.cli import main

MEANS = {"target": "y", "features": ["k"], "m": 0, "holdout": "none"}
MEAN_FLAGS = ["-t", "y", "-f", "k", "--m", "0", "--holdout", "none"]
CLEAN = "k,y\nSão Paulo,1.5\nKöln €,2000.25\nSão Paulo,2.5\nNA,4\n"
CITIES, CITY_MEANS = ["São Paulo", "Köln €", "São Paulo", "NA"], [2, 2000.25, 2, 4]


def means(path, **keys):
    return sqlte.encode(path, **(MEANS | keys))


def run(*arguments, stdin=None):
    return CliRunner().invoke(main, ["run", *arguments], input=stdin, catch_exceptions=False)


def cells(result):
    assert result.exit_code == 0, result.stderr
    return list(csv.reader(io.StringIO(result.stdout_bytes.decode(), newline="")))


def targets(*values, delimiter=","):
    """A file in which each row is its own group, so that its encoding is its target."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("k", "y"), *enumerate(values)])
    return text.getvalue()
