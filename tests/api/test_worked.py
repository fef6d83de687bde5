"""The worked examples pin down both sqlte and the reference that other tests hold it against."""

import json
from pathlib import Path

import pandas as pd
import pytest
import reference

import sqlte

CASES = json.loads((Path(__file__).parents[1] / "worked.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
@pytest.mark.parametrize("implementation", [reference, sqlte], ids=lambda module: module.__name__)
def test_worked_example(implementation, case):
    apply = pd.DataFrame(case["apply"]) if "apply" in case else None
    result = implementation.encode(pd.DataFrame(case["rows"]), case["spec"], apply=apply)
    reference.assert_close(result, pd.DataFrame(case["expected"]))
