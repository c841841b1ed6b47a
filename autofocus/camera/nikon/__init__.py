"""Nikon bodies through libgphoto2, which runs in a child process that can be replaced."""
