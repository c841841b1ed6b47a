"""Where focus lies and how to get there. No I/O and no clock."""
