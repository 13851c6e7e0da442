import pytest


@pytest.fixture(params=["classic", "classic5", "artemis", "artemis_newest"])
def broker(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["artemis", "artemis_newest"])
def any_artemis(request):
    return request.getfixturevalue(request.param)
