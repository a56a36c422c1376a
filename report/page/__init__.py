"""The HTML report: Python reads tidy tables into it, and its script filters and draws them."""
