"""A simulated D700: scenes, lens motor, and a virtual PTP/IP body."""
