"""Calls that ran elsewhere, from files and from OpenTelemetry spans."""
