"""Entries to the CEC competitions."""
