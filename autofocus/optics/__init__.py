"""Image formation, from the pupil to a Live View JPEG: arrays in, arrays out."""
