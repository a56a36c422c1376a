"""Analyses: read arrays from the archive, call pure functions, write versioned tables back."""
