"""What runs inside the child. It uses the standard library alone, and little of that, to start quickly."""
