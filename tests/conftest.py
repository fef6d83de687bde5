import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def real_data():
    """The folder of public tables, which is not part of the repository."""
    folder = Path(os.environ.get("SQLTE_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs the folder of real data: set SQLTE_DATA")
    return folder


@pytest.fixture(params=[{}, {"memory_limit": "1GB"}], ids=["arrays", "sql"])
def how(request):
    """Keywords that have a job on frames run on arrays, or as SQL."""
    return request.param
