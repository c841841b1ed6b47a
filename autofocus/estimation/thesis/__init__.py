"""Four estimators of blur that need a profile's optics and no trained filters.

Each scores a patch against every one of a set of blur levels, and none gives a sign.
"""

from collections.abc import Callable
from functools import lru_cache

from autofocus.estimation.thesis.blurs import Blurs
from autofocus.estimation.thesis.gabor import Gabor
from autofocus.estimation.thesis.restoration import Restoration
from autofocus.estimation.thesis.subspace import Subspace
from autofocus.estimation.thesis.support import Support
from autofocus.estimation.thesis.weighing import Misfit, Weighed
from autofocus.profile.schema import Profile

_MISFITS: dict[str, Callable[[Blurs], Misfit]] = {
    "subspace": Subspace,
    "support": Support,
    "gabor": Gabor,
    "restoration": Restoration,
}


def build(name: str, profile: Profile) -> Weighed:
    return _build(name, Blurs.of(profile))


@lru_cache(maxsize=8)
def _build(name: str, blurs: Blurs) -> Weighed:
    return Weighed.fit(_MISFITS[name](blurs), blurs)
