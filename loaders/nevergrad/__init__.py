"""Nevergrad's benchmark tables and logs."""
