"""The camera protocol and its back ends."""
