import pytest

from engine.errors import EngineError
from engine.parse.html5 import require_html5_parser


@pytest.fixture
def html5():
    try:
        require_html5_parser()
    except EngineError as error:
        pytest.skip(str(error))
    return "html5"


@pytest.fixture(params=["native", "html5"])
def parser(request):
    return request.getfixturevalue("html5") if request.param == "html5" else "native"
