import pytest
from loopback import Crawler, Site


@pytest.fixture
def serve():
    """Starts sites, and closes them after the test."""
    sites = []

    def start(*arguments, **options):
        sites.append(Site(*arguments, **options))
        return sites[-1]

    yield start
    for site in sites:
        site.close()


@pytest.fixture
def crawler(tmp_path):
    return Crawler(tmp_path / "data")
