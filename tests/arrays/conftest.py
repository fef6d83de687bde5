import logging

import pytest


@pytest.fixture
def both_ways(caplog):
    """Runs `job(**options)` on arrays and as SQL. Returns both results, having checked that each took its own way."""

    def run(job):
        results = []
        for options in ({}, {"memory_limit": "1GB"}):
            caplog.clear()
            with caplog.at_level(logging.DEBUG, "sqlte"):
                results.append(job(**options))
            assert any("as arrays" in message for message in caplog.messages) == (not options)
        return results

    return run
