"""The simulator as a PTP/IP D700 on loopback, so that the real libgphoto2 can drive it."""
