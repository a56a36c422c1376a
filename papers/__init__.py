"""Reproductions of two papers."""
