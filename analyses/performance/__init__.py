"""Fixed-target and fixed-budget performance."""
