import numpy as np
import pytest

from autofocus.optics.textures import generated_scene


@pytest.fixture(scope="session")
def scene():
    """Sharp linear RGB, the size of a Live View frame."""
    return generated_scene(np.random.default_rng(3), 426, 640, "leaves")
