"""Fixed-target, fixed-budget and anytime performance."""
