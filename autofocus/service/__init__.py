"""The daemon, its ZeroMQ protocol and client, the recorder and the web page."""
