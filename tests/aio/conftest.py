import pytest


@pytest.fixture(params=["classic", "artemis"])
def url(request):
    return request.getfixturevalue(request.param).url
