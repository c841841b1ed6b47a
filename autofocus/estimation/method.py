"""The ways of estimating blur, behind one interface."""

from typing import Literal, Protocol, get_args

from autofocus.arrays import Array
from autofocus.errors import BadInput
from autofocus.estimation.ama import AmaMethod
from autofocus.estimation.patches import Patches
from autofocus.estimation.readout import load_readout
from autofocus.estimation.trained import load_arrays
from autofocus.profile.schema import Profile

MethodName = Literal["best", "ama", "subspace", "support", "gabor", "restoration"]
METHODS: tuple[MethodName, ...] = get_args(MethodName)


class Method(Protocol):
    @property
    def levels_px(self) -> Array:
        """Blur diameters with the sign of the defocus. None is negative if there is no sign."""

    def log_posterior(self, patches: Patches) -> Array:
        """Patches by levels, up to a constant in each row."""


def load_method(name: str, profile: Profile) -> Method:
    if name not in METHODS:
        raise BadInput(f"There is no method {name!r}. Choose one of: {', '.join(METHODS)}.")
    if name == "best":
        return load_readout(profile)
    if name == "ama":
        return load_arrays(profile, name, AmaMethod.from_arrays)
    from autofocus.estimation import thesis

    return thesis.build(name, profile)
