"""The folder that we offer a server."""
