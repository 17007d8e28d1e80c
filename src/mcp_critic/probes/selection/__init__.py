"""Asking a model to choose among the tools. The server is never called."""
