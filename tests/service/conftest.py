import pytest

from tests.service.rig import running


@pytest.fixture
def rig():
    with running() as rig:
        yield rig
