"""Recordings: writing them, reading them, and running them again."""
