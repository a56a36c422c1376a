"""Fixed-target and fixed-budget performance."""

KINDS = {"summary": ".summary"}
