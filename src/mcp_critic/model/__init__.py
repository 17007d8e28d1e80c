"""Frozen types, and the few pure helpers, that two or more packages share."""
