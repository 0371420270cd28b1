"""Texts as vectors: the model, and the store of what it has made."""
