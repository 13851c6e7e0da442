"""One suite for both fronts and every broker.

Tests marked `newest` also run on the newest Artemis; with `AMQFAST_TEST_NEWEST=all`, all do.
"""

import logging

import pytest

from tests.support.newest import ALL_ON_NEWEST


def pytest_generate_tests(metafunc):
    if "broker" not in metafunc.fixturenames:
        return
    names = ["classic", "classic5", "artemis"]
    if ALL_ON_NEWEST or metafunc.definition.get_closest_marker("newest"):
        names.append("artemis_newest")
    if only := metafunc.definition.get_closest_marker("only"):
        names = [name for name in names if name.startswith(only.args)]
    metafunc.parametrize("broker", names, indirect=True)


@pytest.fixture
def broker(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def session(conn):
    return conn.session()


@pytest.fixture(autouse=True)
def no_refused_acknowledgement(caplog):
    """Classic reports a bad range only in passing, and then delivers those messages again."""
    yield
    errors = [each for each in caplog.get_records("call") if each.levelno >= logging.ERROR]
    assert not [each for each in errors if "acknowledge" in each.getMessage()]
