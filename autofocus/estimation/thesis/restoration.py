"""Restore the patch with each level's PSF, blur it again, and compare with what was captured."""

from autofocus.arrays import Array
from autofocus.estimation.thesis.blurs import Blurs
from autofocus.estimation.thesis.spectra import Band, ExponentialFit

_HIGHEST_CYCLES_PER_PX = 0.3


class Restoration:
    """The squared difference, with a penalty on the restored patch's gradients.

    Wiener's restoration F = H G / (|H|^2 + k |D|^2) minimises |G - H F|^2 + k |D F|^2, and leaves
    k |D G|^2 / (|H|^2 + k |D|^2) at each frequency. So the cost needs no transform back to pixels.
    Each level and k is weighted by its filter's determinant, without which the least blur wins.
    """

    def __init__(self, blurs: Blurs) -> None:
        self._band = Band(blurs, _HIGHEST_CYCLES_PER_PX)
        self._cost = ExponentialFit(self._band.blurred, self._band.noise)

    def __call__(self, contrast: Array) -> Array:
        return self._cost(self._band.power(contrast))
