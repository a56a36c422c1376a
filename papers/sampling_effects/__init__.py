"""Sampling Effects on Algorithm Selection for Continuous Black-Box Optimization."""
