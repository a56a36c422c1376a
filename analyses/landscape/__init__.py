"""Landscape features of a sample."""
