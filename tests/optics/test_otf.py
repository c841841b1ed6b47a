import numpy as np
import pytest
from scipy import fft
from scipy.special import j1, jn_zeros

from autofocus.optics.lens import Lens
from autofocus.optics.otf import OtfTable, monochromatic_otf
from autofocus.optics.sensor import Sensor
from autofocus.profile.store import load_profile

SENSOR = Sensor(8.46, 4256, 2832)
FREQUENCIES = np.linspace(0, 0.5, 2001)


def test_in_focus_is_the_diffraction_limited_mtf():
    share = np.linspace(0, 1, 50)
    cutoff = 0.005 / 550e-9
    exact = 2 / np.pi * (np.arccos(share) - share * np.sqrt(1 - share**2))
    assert monochromatic_otf(share * cutoff, 0, 0.005, 550) == pytest.approx(exact, abs=3e-4)
    assert monochromatic_otf([1.2 * cutoff], 0, 0.005, 550) == 0


@pytest.mark.parametrize("blur_px", [-150, -20, 20, 60, 150])
def test_large_blur_is_a_uniform_disc(blur_px):
    table = OtfTable(Lens(50, 2.8), SENSOR, 889)
    phase = np.pi * FREQUENCIES[1:] * blur_px
    otf = table(FREQUENCIES[1:], blur_px / table.blur_px_per_dioptre)
    assert np.abs(otf - 2 * j1(phase) / phase).max() < 0.005


def test_first_phase_reversal_falls_at_the_first_zero_of_j1():
    table = OtfTable(Lens(50, 2.8), SENSOR, 889)
    green = table(FREQUENCIES, 12 / table.blur_px_per_dioptre)[1]
    reversal = FREQUENCIES[np.argmax(green < 0)]
    assert reversal == pytest.approx(jn_zeros(1, 1)[0] / (np.pi * 12), rel=0.01)
    assert green.min() == pytest.approx(-0.132, abs=0.005)


@pytest.mark.parametrize("defocus", [-0.1, 0.0, 0.1])
def test_agrees_with_the_autocorrelation_of_a_sampled_pupil(defocus):
    aperture_m, wavelength_m, spherical_um, radius = 0.0125, 550e-9, 0.08, 128
    rho2 = (np.add.outer(*[(np.arange(-256, 256) + 0.5) ** 2] * 2)) / radius**2
    wavefront_m = defocus * rho2 * (aperture_m / 2) ** 2 / 2
    wavefront_m += spherical_um * 1e-6 * np.sqrt(5) * (6 * rho2**2 - 6 * rho2 + 1)
    pupil = (rho2 <= 1) * np.exp(2j * np.pi * wavefront_m / wavelength_m)
    direct = fft.ifft2(np.abs(fft.fft2(pupil)) ** 2).real[0, : 2 * radius]
    frequencies = np.arange(2 * radius) / (2 * radius) * aperture_m / wavelength_m
    otf = monochromatic_otf(frequencies, defocus, aperture_m, 550, spherical_um)
    assert otf == pytest.approx(direct / direct[0], abs=0.003)


@pytest.mark.parametrize("name", ["d700-sigma50", "d700-sigma50-raw"])
@pytest.mark.parametrize("defocus", [-0.5, 0.03, 0.8])
def test_the_table_is_the_weighted_sum_of_monochromatic_otfs(name, defocus):
    renderer = load_profile(name).renderer()
    lens, frequencies = renderer.lens, FREQUENCIES[::23]
    each = [
        monochromatic_otf(
            frequencies * renderer.px_per_radian, defocus - shift, lens.aperture_m, nm, z
        )
        for nm, shift, z in zip(
            lens.wavelengths_nm, lens.focus_shift_dioptres, lens.spherical_um, strict=True
        )
    ]
    assert renderer.otf(frequencies, defocus) == pytest.approx(
        renderer.sensor.weights @ each, abs=0.001
    )


@pytest.mark.parametrize("name", ["d700-sigma50", "d700-sigma50-raw"])
@pytest.mark.parametrize("defocus", [-0.5, -0.25, 0.25, 0.5])
def test_red_is_sharper_at_positive_defocus_as_in_figure_4(name, defocus):
    renderer = load_profile(name).renderer()
    main_lobe = np.linspace(0.3, 1, 8) / (abs(defocus) * renderer.blur_px_per_dioptre)
    red, green, _ = renderer.otf(main_lobe, defocus)
    assert (np.sign(red - green) == np.sign(defocus)).all()


def test_a_channel_is_sharpest_at_its_own_focus_shift():
    table = OtfTable(Lens(50, 2.8, focus_shift_dioptres=(0.05, 0, -0.02)), SENSOR, 5910)
    defocus = np.linspace(-0.1, 0.1, 201)
    assert defocus[table(0.2, defocus).argmax(axis=1)] == pytest.approx([0.05, 0, -0.02], abs=0.002)
