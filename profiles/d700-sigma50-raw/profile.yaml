# An autofocus profile. Each key's name ends in its unit, if it has one.
format_version: 1
name: d700-sigma50-raw
description: 'Burge & Geisler''s set-up: Nikon D700 Bayer raw with a 50 mm lens at f/10.'
# What the filters read: preview (a developed picture) or raw (a mosaic).
input: raw
# Whether one frame can tell near from far. If not, sign and LPMR are 0.
sign_known: true

# The daemon picks this profile when the camera reports all of these.
made_for:
  body: D700
  focal_length_mm: 50.0
  f_number: 10.0

lens:
  focal_length_mm: 50.0
  f_number: 10.0
  # Without this list, the two below hold red, green and blue.
  wavelengths_nm: [400.0, 410.0, 420.0, 430.0, 440.0, 450.0, 460.0, 470.0, 480.0, 490.0, 500.0,
    510.0, 520.0, 530.0, 540.0, 550.0, 560.0, 570.0, 580.0, 590.0, 600.0, 610.0, 620.0, 630.0,
    640.0, 650.0, 660.0, 670.0, 680.0, 690.0, 700.0]
  # Chromatic defocus. Positive focuses farther behind the lens.
  focus_shift_dioptres: [0.103375, 0.0748, 0.052825, 0.035975, 0.023125, 0.0135, 0.006375, 0.00125,
    -0.00215, -0.004275, -0.0053, -0.005475, -0.004875, -0.0037, -0.00205, 0.0, 0.0024, 0.005,
    0.00785, 0.0109, 0.01405, 0.01735, 0.020725, 0.0242, 0.0277, 0.03125, 0.034825, 0.038475,
    0.0421, 0.04575, 0.049425]
  # Zernike (4, 0), RMS. Positive is more power at the edge of the pupil.
  spherical_um: [0.000128, 0.000173, 0.000214, 0.000247, 0.000275, 0.000298, 0.000319, 0.000338,
    0.000355, 0.000369, 0.000381, 0.000391, 0.0004, 0.000411, 0.000419, 0.000427, 0.000431,
    0.000436, 0.000442, 0.000447, 0.00045, 0.000455, 0.000458, 0.000463, 0.000463, 0.000464,
    0.000466, 0.00047, 0.00047, 0.000472, 0.000472]

sensor:
  pixel_pitch_um: 8.46
  width_px: 4256
  height_px: 2832
  # Overrides the scale that pixel pitch and focal length give.
  samples_per_degree: 91.5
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
  sensor.samples_per_degree: 'published: Burge & Geisler 2012'
  sensor.noise_alpha: 'published: Burge & Geisler 2012'
  sensor.noise_variance: 'published: Burge & Geisler 2012'
  sensor.wavelengths_nm: 'published: AcademySoftwareFoundation/rawtoaces-data (Apache-2.0)'
  sensor.red: 'published: AcademySoftwareFoundation/rawtoaces-data (Apache-2.0)'
  sensor.green: 'published: AcademySoftwareFoundation/rawtoaces-data (Apache-2.0)'
  sensor.blue: 'published: AcademySoftwareFoundation/rawtoaces-data (Apache-2.0)'
