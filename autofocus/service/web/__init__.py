"""The live page, its MJPEG stream, and the replay report that shares its plots."""
