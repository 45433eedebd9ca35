import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def public_data():
    """The folder of public conformance files, which are not part of the project."""
    folder = os.environ.get("ENGINE_TEST_DATA")
    if not folder:
        pytest.skip("ENGINE_TEST_DATA does not name a folder of public test files")
    return Path(folder)
