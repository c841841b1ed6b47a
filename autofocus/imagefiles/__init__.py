"""Reading raw files and ordinary pictures, with what they say about the camera."""
