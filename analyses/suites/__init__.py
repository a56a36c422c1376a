"""Choosing benchmark suites, and comparing algorithms on them."""

KINDS = {"suite": ".suite", "comparison": ".compare", "reproduction": "...papers.selector.tables"}
