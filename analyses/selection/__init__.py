"""Algorithm portfolios and selectors."""

KINDS = {
    "portfolio": ".portfolio",
    "validation": ".validate",
    "bootstrap": ".bootstrap",
    "selector": ".train",
    "recommendation": ".recommendation",
    "sampling-effects": ".reproduction",
}
