import pytest

from cyclust._core.hierarchy.square import limit_square


@pytest.fixture
def no_square():
    """Send even a few rows down the routes of large trees."""
    limit_square(0)
    yield
    limit_square()


@pytest.fixture(params=["square", "no square"])
def each_route(request):
    if request.param == "no square":
        request.getfixturevalue("no_square")
    return request.param
