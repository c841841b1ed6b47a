import os
from pathlib import Path

import pytest
from hypothesis import settings

DATA = Path(os.environ.get("AUTOFOCUS_DATA", Path(__file__).parents[2] / "shared" / "data"))

# Tests run in parallel, where BLAS threads only fight each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("real_data") and not DATA.is_dir():
        pytest.skip("the public data is not here")


@pytest.fixture(scope="session")
def data():
    """The folder of public data, for tests marked `real_data`."""
    return DATA


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """Keeps profiles, lenses, sockets and libgphoto2's settings away from the user's own."""
    home = tmp_path_factory.mktemp("h")
    monkeypatch.setenv("HOME", str(home))
    for kind in ("CONFIG_HOME", "DATA_HOME", "STATE_HOME", "CACHE_HOME", "RUNTIME_DIR"):
        folder = home / kind[:3].lower()
        folder.mkdir(mode=0o700)
        monkeypatch.setenv(f"XDG_{kind}", str(folder))
    return home
