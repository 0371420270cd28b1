"""Scoring skills for a request. Nothing here touches the database."""
