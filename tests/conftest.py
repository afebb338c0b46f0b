import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public recordings, with lives/, gears/ and formats/ in it."""
    folder = os.environ.get("GEARWATCH_TEST_DATA")
    if not folder:
        pytest.skip("GEARWATCH_TEST_DATA does not point at the public recordings")
    return Path(folder)
