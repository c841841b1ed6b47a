"""Simulated cameras that no shipped profile describes, and the true profile of each."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec import structs

from autofocus.arrays import Array
from autofocus.optics.lens import Lens
from autofocus.optics.liveview import LiveView
from autofocus.profile.schema import Profile
from autofocus.profile.store import load_profile
from autofocus.simulation.settings import SimulationSettings
from autofocus.training.profiles import Training


def random_camera(number: int) -> SimulationSettings:
    """Most figures are from a third to three times the simulated D700's."""
    rng, usual = np.random.default_rng(number), SimulationSettings()

    def varied(value: float) -> float:
        return float(value * 3 ** rng.uniform(-1, 1))

    return SimulationSettings(
        frames_per_second=varied(usual.frames_per_second),
        latency_s=varied(usual.latency_s),
        travel_steps=round(varied(usual.travel_steps)),
        gain_ratio=1 + varied(usual.gain_ratio - 1),
        steps_per_second=varied(usual.steps_per_second),
        backlash_steps=round(varied(usual.backlash_steps)),
        min_step=round(varied(usual.min_step)),
        breathing=varied(usual.breathing),
        nearest_m=usual.nearest_m * 2 ** rng.uniform(-1, 0.5),
        optics=replace(
            usual.optics, lens=_random_lens(usual.optics.lens, rng), live_view=_random_view(rng)
        ),
    )


def true_profile(settings: SimulationSettings, photos: Sequence[Array], folder: Path) -> Profile:
    """What `autofocus train --photos` makes of the exact optics. It is kept for the next run."""
    optics = settings.optics
    if (folder / "ama.npz").exists() and (kept := load_profile(folder)).renderer() == optics:
        return kept
    profile = Profile(
        "true", sign_known=True, lens=optics.lens, sensor=optics.sensor, live_view=optics.live_view
    )
    return Training(photos).run(profile, folder)


def _random_lens(usual: Lens, rng: np.random.Generator) -> Lens:
    """From f/1.4 to f/8, with red or blue focused the farther, and over- or under-corrected."""
    f_number = float(usual.f_number * 3 ** rng.uniform(-0.6, 1))
    tilt_dioptres = rng.uniform(-0.02, 0.02) * np.linspace(-1, 1, len(usual.focus_shift_dioptres))
    shifts = 3 ** rng.uniform(-1, 1) * np.array(usual.focus_shift_dioptres) + tilt_dioptres
    # It grows as the aperture's fourth power, until the designer has to do something about it.
    spherical = rng.uniform(-1, 2) * min((usual.f_number / f_number) ** 4, 3)
    return structs.replace(
        usual,
        f_number=f_number,
        focus_shift_dioptres=tuple(shifts.tolist()),
        spherical_um=tuple(spherical * each for each in usual.spherical_um),
    )


def _random_view(rng: np.random.Generator) -> LiveView:
    """How a real body shrinks, tones, sharpens and compresses is unknown, so that varies too."""
    usual, coarseness = LiveView(), 2 ** rng.uniform(-1, 1)
    return LiveView(
        box_px=rng.uniform(0.5, 1.3),
        noise_gain=3 ** rng.uniform(-1, 1),
        contrast=rng.uniform(0, 0.5),
        sharpening=rng.uniform(0, 1.2),
        luma_table=tuple(round(coarseness * each) for each in usual.luma_table),
        chroma_table=tuple(round(coarseness * each) for each in usual.chroma_table),
    )
