# An autofocus profile. Each key's name ends in its unit, if it has one.
format_version: 1
name: d700-sigma50
description: Nikon D700 Live View with a 50 mm lens at f/2.8.
# What the filters read: preview (a developed picture) or raw (a mosaic).
input: preview
# Whether one frame can tell near from far. If not, sign and LPMR are 0.
sign_known: true

# The daemon picks this profile when the camera reports all of these.
made_for:
  body: D700
  focal_length_mm: 50.0
  f_number: 2.8

lens:
  focal_length_mm: 50.0
  f_number: 2.8
  # Without this list, the two below hold red, green and blue.
  wavelengths_nm: [400.0, 410.0, 420.0, 430.0, 440.0, 450.0, 460.0, 470.0, 480.0, 490.0, 500.0,
    510.0, 520.0, 530.0, 540.0, 550.0, 560.0, 570.0, 580.0, 590.0, 600.0, 610.0, 620.0, 630.0,
    640.0, 650.0, 660.0, 670.0, 680.0, 690.0, 700.0]
  # Chromatic defocus. Positive focuses farther behind the lens.
  focus_shift_dioptres: [0.113975, 0.08375, 0.060375, 0.042375, 0.028475, 0.018, 0.0101, 0.00435,
    0.00035, -0.002275, -0.003725, -0.004225, -0.004025, -0.00315, -0.001825, 0.0, 0.00215,
    0.0046, 0.00725, 0.010125, 0.01315, 0.0163, 0.01955, 0.022925, 0.02635, 0.029825, 0.03335,
    0.0369, 0.040475, 0.04405, 0.04765]
  # Zernike (4, 0), RMS. Positive is more power at the edge of the pupil.
  spherical_um: [0.0012, 0.009075, 0.0157, 0.021375, 0.026225, 0.03035, 0.03395, 0.0371, 0.039825,
    0.0422, 0.04435, 0.0462, 0.047825, 0.049275, 0.0506, 0.05175, 0.052775, 0.0537, 0.0545,
    0.05525, 0.055875, 0.056475, 0.057, 0.05745, 0.057875, 0.05825, 0.058575, 0.058875, 0.059075,
    0.0593, 0.0595]

sensor:
  pixel_pitch_um: 8.46
  width_px: 4256
  height_px: 2832
  # Red, green, blue, in 16-bit counts: variance = alpha * mean + variance.
  noise_alpha: [0.54, 0.41, 0.87]
  noise_variance: [265.0, 54.3, 89.3]
  wavelengths_nm: [400.0, 410.0, 420.0, 430.0, 440.0, 450.0, 460.0, 470.0, 480.0, 490.0, 500.0,
    510.0, 520.0, 530.0, 540.0, 550.0, 560.0, 570.0, 580.0, 590.0, 600.0, 610.0, 620.0, 630.0,
    640.0, 650.0, 660.0, 670.0, 680.0, 690.0, 700.0]
  # Relative spectral sensitivities, one value a wavelength.
  red: [0.0027, 0.0031, 0.0395, 0.0546, 0.045, 0.0328, 0.0295, 0.0291, 0.0327, 0.0302, 0.0328,
    0.0382, 0.0619, 0.0713, 0.04, 0.0231, 0.0248, 0.0795, 0.4652, 0.739, 0.7288, 0.6321, 0.5517,
    0.4517, 0.3636, 0.2575, 0.1966, 0.1045, 0.0435, 0.0101, 0.003]
  green: [0.0035, 0.0028, 0.0184, 0.0369, 0.059, 0.0834, 0.1358, 0.2497, 0.3558, 0.3856, 0.6012,
    0.7623, 0.9394, 1.0, 0.9832, 0.896, 0.7942, 0.6534, 0.4723, 0.3251, 0.1781, 0.0756, 0.0395,
    0.0222, 0.0148, 0.0075, 0.0057, 0.004, 0.0026, 0.0012, 0.001]
  blue: [0.0052, 0.0154, 0.3335, 0.6098, 0.8015, 0.8995, 0.9565, 0.9019, 0.829, 0.692, 0.4895,
    0.3139, 0.1555, 0.0653, 0.0322, 0.0167, 0.0073, 0.0048, 0.0031, 0.0026, 0.0015, 0.0011,
    0.001, 0.001, 0.0009, 0.001, 0.0009, 0.0011, 0.0009, 0.0006, 0.0007]

live_view:
  width_px: 640
  height_px: 426
  # Frame pixels that the shrink averages over; 0 is point sampling.
  box_px: 1.0
  # Multiplies the variance of the sensor's noise.
  noise_gain: 1.0
  # From 0, the sRGB curve, to 1, a full S-curve on top of it.
  contrast: 0.25
  # Strength of a 3x3 unsharp mask on luma.
  sharpening: 0.5
  # JPEG quantisation tables, row by row.
  luma_table: [4, 6, 5, 8, 12, 20, 26, 31, 6, 6, 7, 10, 13, 29, 30, 28, 7, 7, 8, 12, 20, 29,
    35, 28, 7, 9, 11, 15, 26, 44, 40, 31, 9, 11, 19, 28, 34, 55, 52, 39, 12, 18, 28, 32, 41,
    52, 57, 46, 25, 32, 39, 44, 52, 61, 60, 51, 36, 46, 48, 49, 56, 50, 52, 50]
  chroma_table: [4, 9, 12, 24, 50, 50, 50, 50, 9, 11, 13, 33, 50, 50, 50, 50, 12, 13, 28, 50,
    50, 50, 50, 50, 24, 33, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50,
    50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50]

# Where each value comes from: measured, published or assumed.
origins:
  lens.focal_length_mm: 'published: Burge & Geisler 2012'
  lens.f_number: 'published: Burge & Geisler 2012'
  lens.wavelengths_nm: 'published: Burge & Geisler 2012'
  lens.focus_shift_dioptres: 'assumed: the mean of four 50 mm lenses ray-traced from patents
    stands in for the Sigma, whose values the paper only plots'
  lens.spherical_um: 'assumed: the mean of four 50 mm lenses ray-traced from patents stands
    in for the Sigma, whose values the paper only plots'
  sensor.pixel_pitch_um: 'published: Nikon''s 36.0 mm across 4256 pixels'
  sensor.width_px: 'published: Burge & Geisler 2012'
  sensor.height_px: 'published: Burge & Geisler 2012'
  sensor.noise_alpha: 'published: Burge & Geisler 2012'
  sensor.noise_variance: 'published: Burge & Geisler 2012'
  sensor.wavelengths_nm: 'published: AcademySoftwareFoundation/rawtoaces-data (Apache-2.0)'
  sensor.red: 'published: AcademySoftwareFoundation/rawtoaces-data (Apache-2.0)'
  sensor.green: 'published: AcademySoftwareFoundation/rawtoaces-data (Apache-2.0)'
  sensor.blue: 'published: AcademySoftwareFoundation/rawtoaces-data (Apache-2.0)'
  live_view.width_px: assumed
  live_view.height_px: assumed
  live_view.box_px: assumed
  live_view.noise_gain: assumed
  live_view.contrast: assumed
  live_view.sharpening: assumed
  live_view.luma_table: 'measured: a real 640x426 gphoto2 preview (chameleooo/photobooth), body
    unknown'
  live_view.chroma_table: 'measured: a real 640x426 gphoto2 preview (chameleooo/photobooth),
    body unknown'
