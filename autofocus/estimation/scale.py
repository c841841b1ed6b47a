"""How much of what a profile knows holds for one picture."""

import math
from dataclasses import dataclass

from autofocus.optics.liveview import LiveView
from autofocus.profile.schema import Profile

_SIGN_HOLDS_WITHIN = 1.5


@dataclass(frozen=True)
class Scale:
    """Blur is measured in any picture. This says what else follows from it.

    `infinity_px` is the blur of a subject at infinity, which no positive defocus can exceed.
    """

    blur_px_per_dioptre: float | None
    sign_holds: bool
    infinity_px: float | None = None


def frame_scale(profile: Profile, height_px: int, width_px: int) -> Scale:
    """For a frame from the profile's own camera: its whole view at any size, or a part of it."""
    native = Scale(profile.blur_px_per_dioptre, profile.sign_known)
    if profile.input == "raw" or native.blur_px_per_dioptre is None:
        return native
    view = profile.live_view or LiveView()
    if has_shape_of(view, height_px, width_px):
        enlargement = max(height_px, width_px) / max(view.height_px, view.width_px)
        sign_holds = profile.sign_known and keeps_sign(enlargement)
        return Scale(native.blur_px_per_dioptre * enlargement, sign_holds)
    is_part = height_px <= view.height_px and width_px <= view.width_px
    return native if is_part else Scale(None, sign_holds=False)


def keeps_sign(enlargement: float) -> bool:
    """Whether the colour cue is still of the size that was learnt, with blur this much larger."""
    return 1 / _SIGN_HOLDS_WITHIN < enlargement < _SIGN_HOLDS_WITHIN


def has_shape_of(view: LiveView, height_px: int, width_px: int) -> bool:
    """Upright or on its side."""
    sizes = (height_px, width_px), (view.height_px, view.width_px)
    return math.isclose(*(max(size) / min(size) for size in sizes), rel_tol=0.01)
