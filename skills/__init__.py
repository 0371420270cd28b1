"""The domain: skills, who may use them, and their execution."""
