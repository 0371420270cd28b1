"""Fixtures that start real processes and servers."""
