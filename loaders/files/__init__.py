"""Folders, packed files and downloads."""
