"""Storing one source that a test made."""

from kodkod import KodkodError
from kodkod.archive.overlaps import screen
from kodkod.archive.sources import add_sources


def add_source(connection, source, overlap="refuse"):
    (verdict,) = screen(connection, [source], overlap)
    if isinstance(verdict, KodkodError):
        raise verdict
    if verdict:
        add_sources(connection, [source], overlap)
