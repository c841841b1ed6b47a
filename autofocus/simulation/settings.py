"""The simulated D700. Every default is an assumption, since nobody has measured the real one."""

from dataclasses import dataclass, field

from autofocus.optics.renderer import Renderer
from autofocus.profile.store import load_profile

IN_FOCUS_DIOPTRES = 0.033
"""A 30 um blur circle at 50 mm and f/2.8."""


@dataclass(frozen=True)
class SimulationSettings:
    frames_per_second: float = 30.0
    latency_s: float = 0.07
    """How far the stream runs behind the lens."""

    travel_steps: int = 6000
    nearest_m: float = 0.45
    gain_ratio: float = 1.5
    """Dioptres per step at the near stop over those at infinity."""

    steps_per_second: float = 12000.0
    poll_s: float = 0.021
    """A move lasts a whole number of these, as libgphoto2 polls for its end."""

    backlash_steps: int = 90
    min_step: int = 10
    breathing: float = 0.05
    """How much larger the picture is at the near stop than at infinity."""

    zoom_adds_detail: bool = True
    """False for a body that magnifies by enlarging its small frame, as a D90 does."""

    raw_and_jpeg: bool = False
    noise_frames: int | None = None
    """Replay this many frames in turn while nothing changes. None renders each one afresh."""

    shows_motion: bool = True
    """False shows a moving lens where it set out from, which saves rendering the way between."""

    lens_id: int = 14
    optics: Renderer = field(default_factory=lambda: load_profile("d700-sigma50").renderer())


def live_settings() -> SimulationSettings:
    """For the wall clock, where time spent rendering would pass for the camera's own lag."""
    return SimulationSettings(noise_frames=16, shows_motion=False)
