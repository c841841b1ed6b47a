"""Measuring a lens or a sensor into a profile."""
