"""Algorithm portfolios and selectors."""

KINDS = {
    "portfolio": ".portfolio",
    "validation": ".validate",
    "bootstrap": ".bootstrap",
    "selector": ".train",
    "recommendation": ".answer",
    "sampling-effects": "...papers.sampling_effects.tables",
}
