"""Defocus magnitude, sign and LPMR from a single frame."""
