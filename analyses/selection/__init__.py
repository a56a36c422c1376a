"""Algorithm portfolios and selectors."""
