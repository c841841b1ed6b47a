"""From photographs of an unknown lens, through a profile and training, to focus."""

import numpy as np
import pytest

import autofocus as af
from autofocus.cli.main import main
from autofocus.optics.colour import LUMA_WEIGHTS
from autofocus.optics.lens import Lens
from autofocus.optics.liveview import LiveView
from autofocus.optics.renderer import Renderer
from autofocus.optics.sensor import Sensor
from autofocus.optics.textures import generated_scene
from autofocus.profile.store import load_profile, profile_for
from autofocus.simulation.camera import SimulatedCamera
from autofocus.simulation.laboratory import StarChart, flat_shot, star_shot
from autofocus.simulation.settings import IN_FOCUS_DIOPTRES, SimulationSettings
from tests.calibration.commands import calibrate
from tests.dng import write_dng

# Its colour error runs against the shipped lens's, so nothing shipped could give the right sign.
LENS = Lens(60, 4, focus_shift_dioptres=(-0.05, 0, 0.04), spherical_um=(0.02, 0.02, 0.02))
SENSOR = Sensor(9.0, 4000, 2664, noise_alpha=(1.1, 0.7, 1.4))
OPTICS = Renderer(LENS, SENSOR, LiveView())


def test_stars_and_flats_lead_to_a_profile_that_focuses(tmp_path):
    rng = np.random.default_rng(0)

    def save(name, mosaic):
        return write_dng(
            tmp_path / f"{name}.dng", mosaic, focal_length_mm=60, f_number=4, pitch_um=9
        )

    flats = [save(level, flat_shot(SENSOR, level, rng)) for level in (0.01, 0.05, 0.2, 0.5, 0.8)]
    star = save("star", star_shot(LENS, SENSOR, StarChart(spokes=24), -0.2, rng))
    calibrate("noise", *flats, "--sensor-size", "4000x2664", "--profile", "found")
    folder = calibrate("star", star, "--defocus", -0.25, "--profile", "found")["profile"]
    profile = load_profile("found")
    assert profile.lens.focus_shift_dioptres == pytest.approx(LENS.focus_shift_dioptres, abs=0.003)
    assert profile.sensor.noise_alpha == pytest.approx(SENSOR.noise_alpha, rel=0.03)

    assert main(["train", "found", "--output", folder, "--patches", "8000"]) == 0
    assert profile_for("Simulated Body", "any", 60, 4) == "found"
    # Any one scene's colours bias the sign, so it is judged over many.
    estimator = af.Estimator.load("found")
    scenes = [generated_scene(rng, 128, 128, "leaves") for _ in range(24)]
    for defocus in (-0.3, 0.3):
        found = [estimator.estimate(OPTICS.render(scene, defocus, rng)) for scene in scenes]
        assert np.median([each.magnitude for each in found]) == pytest.approx(0.3, abs=0.04)
        assert np.mean([each.sign == np.sign(defocus) for each in found]) > 0.8

    # True defocus is green's, and this much colour error moves the sharpest picture off it.
    sharpest = LUMA_WEIGHTS @ LENS.focus_shift_dioptres
    settings = SimulationSettings(optics=OPTICS)
    for position in (1200, 5400):
        camera = SimulatedCamera(settings=settings, position=position)
        motor = af.Motor(
            settings.travel_steps, position, settings.min_step, settings.backlash_steps
        )
        assert abs(camera.true_defocus()) > 0.5
        assert af.Focuser(camera, "found", motor).focus().focused
        assert camera.true_defocus() == pytest.approx(sharpest, abs=IN_FOCUS_DIOPTRES)
