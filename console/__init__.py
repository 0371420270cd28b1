"""Delivery and wiring: pages, REST, commands and processes."""

__version__ = "0.1.0"
